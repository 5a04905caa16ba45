# A report holds 130m for some seconds, on top of 90m of customers that requests replace at random.
duration: 20s
platform:
  cpus: 2
  costs: {copy_object: 35ns, mark_object: 35ns, scan_object: 10ns, full_mark_object: 38ns, compact_object: 30ns}
heap: {initial: 256m, max: 256m, pretouch: true}
gc: {collector: g1}
workload:
  threads: 8
  busy_cores: 0.15
  allocation_rate: 145m/s
  live_set: 4m
  object_size: 48b
  clump: 64k
  lifetimes:
    - {share: 0.947, mean: 100us}  # the page of one request
    - {share: 0.053, mean: 12s}    # customers
  phases:
    - {duration: 100ms, mode: batch, busy_cores: 1, allocation_rate: 830m/s, shares: [0, 1]}  # loading them
  retained:
    - {at: 7s, size: 0m}
    - {at: 10s, size: 128m}
    - {at: 13s, size: 128m}
    - {at: 13.01s, size: 0m}
