# Reported: a JVM with a quota of 8 CPUs sizes itself for a host with 128, and so has 83 GC threads. They spend a
# period's quota at once, and the pause goes on until the next period.
# Remedy: --flags=-XX:ParallelGCThreads=8
duration: 5min                    # chosen, as are the heap and the workload
platform:
  cpus: 128
  cpu_limit: 8
  container_support: false        # as in JVMs of the report's time
heap: {initial: 8g, max: 8g, young_min: 2g, young_max: 2g, pretouch: true}
gc: {collector: g1}
jit: {warm: true}

workload:
  threads: 64
  busy_cores: 2
  allocation_rate: 500m/s
  live_set: 2g
  lifetimes:
    - {share: 0.8, mean: 5ms}
    - {share: 0.2, mean: 1s}
