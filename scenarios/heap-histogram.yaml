# `jmap -histo` on a 200 GB heap, with a divide for every object. Does it end before the watchdog loses patience?
# The report gives the heap's size alone, so the classes and the watchdog are assumed. See docs/studies/heap-histogram.md.
name: heap-histogram
duration: 3min

platform: {cpus: 32, memory: 256g}
jdk: 25
heap: {initial: 240g, max: 240g, pretouch: true}
gc:
  collector: g1
jit: {warm: true}

workload:
  threads: 64
  busy_cores: 8
  allocation_rate: 500m/s
  live_set: 175g            # 200g with the 8-byte references of a heap this large
  class_mix: {count: 20000, skew: 1.2}

histogram:
  at: 1s
  workers: 1                # as in JDK 11
  index: divide
  watchdog: 2min
