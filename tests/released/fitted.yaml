# Fitted to a GC log by jvmsim.
# Assumed: a service, whose allocation rate stays as logged (--mode).
# Assumed: 2 application thread(s) (--threads).
# Assumed: at its peak the application keeps half of its cores busy (--process-cpu).
# Assumed: latency is only the delay that the JVM adds (--request-rate, --service-time).
# Assumed: latency leaves out the warm-up: a quarter of the traffic, at most 2 min (workload.warm_up).
# Assumed: no native memory beyond the JVM's own (--rss).
# Assumed: defaults for flags that the log omits, such as the pause goal (--log-flags).
# Assumed: what was promoted early never dies, and steady promotion does.
# Assumed: typical rates of reference loads and stores, which no log shows.
format: 1
name: gc
duration: 9.766s
jdk: 21
platform:
  cpus: 2
  memory: 24102m
  noise: 0.02
  costs:
    copy_object: 45.1ns
    remark: 2.92ms
    g1_roots: 187us
    copy_kb: 271ns
    vm_roots: 133us
    mark_object: 60.2ns
    scan_object: 25.8ns
    update_object: 43ns
    full_mark_object: 60.2ns
    compact_object: 47.3ns
heap:
  max: 384m
  initial: 384m
  pretouch: true
gc:
  collector: g1
workload:
  mode: service
  threads: 2
  busy_cores: 0.974
  warm_up: 2s
  allocation_rate: 135.2m/s
  live_set: 2m
  methods:
    count: 3738
  lifetimes:
  - {share: 0.9508, mean: 231us}
  - {share: 0.0492, age: 1.83s, clock: wall, size: 39b}
  - {share: 0.0, leak: true, size: 45b}
  - {share: 0.0, mean: 231us, size: 513k..4m}
  - {share: 0.0, leak: true, size: 513k..4m}
  expire_by: arrivals
  phases:
  - {duration: 86.92ms, mode: batch, allocation_rate: 218.6m/s, busy_cores: 1, shares: [0.5918, 0.1504, 0.2578, 0.0, 0.0]}
  - {duration: 23.33ms, mode: batch, allocation_rate: 1399m/s, busy_cores: 1, shares: [0.139, 0.01082, 0.830414, 0.007366, 0.0124]}
  - {duration: 95.82ms, mode: batch, allocation_rate: 167m/s, busy_cores: 1, shares: [0.77432, 0.03058, 0.1951, 0.0, 0.0]}
  - {duration: 113.6ms, mode: batch, allocation_rate: 378.5m/s, busy_cores: 1, shares: [0.991736, 0.0, 0.008264, 0.0, 0.0]}
  - {duration: 403ms, mode: batch, allocation_rate: 568.3m/s, busy_cores: 1, shares: [1.0, 0.0, 0.0, 0.0, 0.0]}
  - {duration: 1.675s, load: 1.011, shares: [0.90598, 0.0539, 0.04012, 0.0, 0.0]}
  - {duration: 6.307s, load: 0.997, shares: [0.9508, 0.0492, 0.0, 0.0, 0.0]}
