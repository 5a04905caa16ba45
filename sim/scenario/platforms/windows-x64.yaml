like: linux-x64
costs:
  worker_start: {value: 30us, assumed: waking a thread through a kernel semaphore is slower than through a futex}
  touch_mb: {value: 700us, assumed: demand-zero faults are slower than on Linux}
