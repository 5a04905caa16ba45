# The System.gc() microbenchmark of JDK-8357533: an empty 16 TB heap, so a major collection is mostly the walk of the
# page table in Concurrent Remap Roots. Try --set platform.preset=windows-x64.
duration: 12ms
jdk: 21

platform:
  cpus: 4
  memory: 64g
  cost_scale: 2   # calibration: the report's machine is half as fast as the presets'
  noise: 0.02

heap:
  initial: 64m
  max: 16t
gc:
  collector: zgc
  generational: true
  concurrent_threads: 4
  young_threads: 1
  old_threads: 1
  dynamic_threads: false
jit:
  warm: true

workload:
  mode: batch
  threads: 1
  allocation_rate: 1m/s
  system_gc_every: 1ms
