# Reported: ZGC's cycles run back to back on one concurrent thread, and threads stall; more such threads help.
# Remedy: --flags=-XX:ConcGCThreads=4
# The one thread is the report's. All other figures are chosen.
duration: 5min
jdk: 17                           # a single generation, as in the report
platform: {cpus: 8}
heap: {initial: 6g, max: 6g, pretouch: true}
gc: {collector: zgc, concurrent_threads: 1, dynamic_threads: false}
jit: {warm: true}

workload:
  threads: 32
  busy_cores: 2
  allocation_rate: 550m/s
  live_set: 1500m
