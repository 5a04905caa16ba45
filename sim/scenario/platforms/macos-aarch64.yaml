like: linux-x64
costs:
  touch_mb: {value: 200us, assumed: 16k pages fault a quarter as often as 4k pages}
  barrier_instruction: {value: 0.15ns, assumed: a wider core hides more of a barrier}
