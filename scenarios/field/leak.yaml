# A service keeps an audit trail that is never trimmed, beside sessions that turn over.
# 1,500 requests a second each add a 5k entry to the trail and replace two of 10,000 sessions.
duration: 20s
platform:
  cpus: 2
  costs: {copy_object: 30ns, mark_object: 22ns, scan_object: 8ns, full_mark_object: 20ns, compact_object: 17ns}
heap: {initial: 32m, max: 192m}
gc: {collector: g1}
workload:
  threads: 8
  busy_cores: 0.15
  allocation_rate: 166m/s
  live_set: 2m
  object_size: 37b
  lifetimes:
    - {share: 0.868, mean: 100us}  # the page of one request
    - {share: 0.087, mean: 3.3s}   # sessions
    - {share: 0.045, leak: true}   # the trail
