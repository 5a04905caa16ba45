duration: 4s
platform: {cpus: 2}
heap: {initial: 256m, max: 256m}
jit: {warm: true}
workload: {allocation_rate: 100m/s, live_set: 40m}
