# Reported: G1 with 12 GB, 8 workers, 400 MB/s and a goal of 200 ms. String deduplication adds about 165 ms to each
# pause, so young falls to its minimum of 5% and about 14% of the time is stopped; about 2% without it.
# Remedy: --flags=-XX:-UseStringDeduplication
duration: 5min                    # chosen
platform:
  cpus: 8
  costs:
    string_table_entry: 125ns     # calibrated to the 165 ms; seven times what JDK 21 takes
heap: {initial: 12g, max: 12g, pretouch: true}
gc:
  collector: g1
  pause_goal: 200ms
  string_deduplication: true
  adaptive_ihop: false            # chosen: early marking keeps the table at a steady size
jit: {warm: true}

workload:                         # all chosen but the rate
  threads: 32
  busy_cores: 2
  allocation_rate: 400m/s
  live_set: 6g
  lifetimes:
    - {share: 0.96, mean: 5ms}
    - {share: 0.04, age: 10s}
