# The collectors' own barriers. Instruction counts are those of HotSpot's x86-64 code; slow shares are assumed.
card_mark:  # dirties the card of every store
  {access: store, instructions: 3}
g1_pre:  # while marking, logs the reference that a store overwrites
  {access: store, instructions: 2, slow_instructions: 11, slow_share: 0.5, slow_during: marking}
g1_post:  # leaves early for same-region, null and young stores; otherwise fences and queues the card
  {access: store, instructions: 8, slow_instructions: 60, slow_share: 0.01}
zgc_load:  # tests the pointer's colour; a stale one is marked, relocated or remapped, and healed
  {access: load, instructions: 2, slow_instructions: 150, slow_share: 0.005, slow_during: cycle}
zgc_store:  # generational ZGC: colours the pointer, and logs the first store to a field in each cycle
  {access: store, instructions: 5, slow_instructions: 14, slow_share: 0.05, slow_during: cycle}
shenandoah_load:  # while objects move, tests for the collection set and follows the forwarding pointer
  {access: load, instructions: 2, slow_instructions: 8, slow_share: 1, slow_during: relocation}
shenandoah_satb:  # as g1_pre
  {access: store, instructions: 2, slow_instructions: 11, slow_share: 0.5, slow_during: marking}
