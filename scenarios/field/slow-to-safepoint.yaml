# Reported: one thread goes seconds without a safepoint poll. All others wait for it, and no pause in the GC log shows it.
# Remedy: a poll in the loop, --set workload.polls.stretch=1ms
# All figures are chosen.
duration: 5min
platform: {cpus: 8}
heap: {initial: 2g, max: 2g, pretouch: true}
gc: {collector: parallel}         # under which C2 leaves counted loops without polls
jit: {warm: true}

workload:
  threads: 16
  busy_cores: 2
  allocation_rate: 200m/s
  live_set: 300m
  polls: {stretch: 4s, stretch_share: 0.2}
