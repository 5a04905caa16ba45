# Reported: a sudden spike of traffic outruns ZGC, and threads stall; a higher spike tolerance helps.
# Remedy: --flags=-XX:ZAllocationSpikeTolerance=7
# The report gives no figures, so all are chosen.
duration: 5min
jdk: 17                           # a single generation, as in the report
platform: {cpus: 16}
heap: {initial: 8g, max: 8g, pretouch: true}
gc: {collector: zgc, concurrent_threads: 4, dynamic_threads: false, proactive: false}
jit: {warm: true}

workload:
  threads: 64
  busy_cores: 2
  allocation_rate: 400m/s
  live_set: 1100m
  bursts:
    - {at: 60s, duration: 5s, load: 6, every: 23s}
