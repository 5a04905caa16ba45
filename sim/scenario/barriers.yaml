# The collectors' own barriers. Instruction counts are those of HotSpot's x86-64 code; slow shares are assumed.
g1_pre:   # while marking, logs the reference that a store overwrites
  {access: store, instructions: 2, slow_instructions: 11, slow_share: 0.5, slow_during: marking}
g1_post:  # leaves early for same-region, null and young stores; otherwise fences and queues the card
  {access: store, instructions: 8, slow_instructions: 60, slow_share: 0.01}
