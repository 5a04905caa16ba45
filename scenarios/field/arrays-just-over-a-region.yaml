# Reported: G1 with 3 GB in regions of 1 MB, and many arrays of 1.6 MB. Each takes two regions, so the heap runs out
# with a fifth of it wasted; with regions of 32 MB it does not.
# Remedy: --flags=-XX:G1HeapRegionSize=32m
duration: 1min                    # chosen
platform: {cpus: 4}               # chosen
heap: {initial: 3g, max: 3g, region_size: 1m}
gc: {collector: g1}

workload:                         # all chosen but the arrays' size
  threads: 8
  allocation_rate: 200m/s
  live_set: 50m
  lifetimes:
    - {share: 0.5, mean: 5ms}
    - {share: 0.5, age: 25s, size: 1.6m}    # 2,500 MB of them are alive at a time
