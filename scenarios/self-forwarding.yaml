# A surge of survivors finds no room, under headers that hold the class. Does self-forwarding keep what is in them?
# Lilliput's PR 10 does. Try --set header.self_forwarding=overwrite, and see docs/studies/self-forwarding.md.
name: self-forwarding
duration: 2s

platform: {cpus: 4}
jdk: 25
heap:
  model: objects
  initial: 32m
  max: 32m
  young_min: 12m
  young_max: 12m
gc:
  collector: g1
jit: {warm: true}

header:
  layout: compact
  self_forwarding: low_bits

workload:
  threads: 4
  allocation_rate: 40m/s
  live_set: 17m
  lifetimes:
    - {share: 0.97, mean: 5ms}
    - {share: 0.03, age: 250ms}
  phases:                   # calm first, so that no collector sees the surge coming
    - {duration: 720ms}
    - {duration: 400ms, shares: [0.1, 0.9]}
  class_mix: {count: 200, value_share: 0.2}
  graph: {hashed: 0.02, locked: 0.002}
  type_checks:              # assumed rates
    acmp: {rate: 20/us}
    flat: {rate: 10/us}
    null_free: {rate: 10/us}
