# Rendered pages are cached through soft references, so the cache fills any heap.
# 1,500 requests a second, each with three look-ups of a 12k page.
duration: 20s
platform: {cpus: 2}
heap: {initial: 256m, max: 256m, pretouch: true}
gc: {collector: g1}
workload:
  threads: 8
  busy_cores: 0.15
  allocation_rate: 185m/s
  live_set: 2m
  lifetimes: [{share: 1, mean: 200us}]
  soft: {fill_rate: 48m/s, size: 1500m, object_size: 2500b}
