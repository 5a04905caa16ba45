# Reported: G1 with 5 GB in 640 regions, of which 319 are eden, 13 survivors and 231 old. Then 72 humongous regions are
# taken at once. The next pause fails to evacuate, and a full collection follows; neither does without the burst.
# Remedy: --flags=-Xmn2g, which leaves room for the burst
# The regions are the report's. Rates, lifetimes and times are chosen to give them.
duration: 30s
platform: {cpus: 8}
heap: {initial: 5g, max: 5g, region_size: 8m, young_min: 2656m, young_max: 2656m, pretouch: true}   # 332 young regions
gc: {collector: g1, ihop_percent: 60}
jit: {warm: true}

workload:
  threads: 16
  busy_cores: 2
  allocation_rate: 500m/s
  live_set: 1848m                 # 231 regions
  clump: 1k                       # survivors lie scattered, so a failure touches every region
  lifetimes:
    - {share: 0.87, mean: 5ms}
    - {share: 0.13, mean: 1.6s}
    - {share: 0, age: 20s, size: 7m}
  phases:
    - {duration: 10s}
    - {duration: 10ms, mode: batch, allocation_rate: 50400m/s, shares: [0, 0, 1]}   # 72 arrays of a region each
