format: 1
name: gc
seed: 1
duration: 9.766s
events: collections
jdk: 21
platform:
  preset: linux-x64
  cpus: 2
  cpu_period: 100ms
  active_cpus: 2
  memory: 24102m
  container_support: true
  cost_scale: 1.0
  noise: 0.02
  costs:
    pause_setup: 400us
    worker_start: 20us
    time_slice: 4ms
    wake_priority: 3.0
    contention: 0.03
    vm_roots: 133us
    thread_roots: 10us
    card_scan: 200ns
    copy_object: 45.1ns
    copy_kb: 271ns
    serial_copying: 1.35
    g1_sharing: 0.3
    parallel_sharing: 0.15
    g1_roots: 187us
    failed_object: 80ns
    preserved_mark: 80ns
    region: 1.4us
    mark_roots: 3.3ms
    mark_object: 60.2ns
    remark: 2.92ms
    scan_object: 25.8ns
    update_object: 43ns
    bitmap_mb: 2us
    full_mark_object: 60.2ns
    compact_object: 47.3ns
    card_table_mb: 500ns
    walk_mb: 200us
    brief_pause: 20us
    housekeeping: 2.5ms
    shenandoah_marking: 1.2
    parallel_full_marking: 1.6
    g1_full_collection: 1.4
    zgc_marking: 2.4
    zgc_young_marking: 2.2
    relocation: 0.5
    zgc_forwarding: 90ns
    slot_read: 0.5ns
    atomic_add: 3.65ns
    relaxed_add: 3.65ns
    plain_add: 0.3ns
    shared_line: 30ns
    touch_mb: 1.35ms
    call: 0.37ns
    inlined:
      copy_to_survivor: true
      visit_reference: true
      mark_in_bitmap: true
      claim_index: true
      last_level_count: true
      levels_size: true
      level_multiplier: true
    compiled_code: 1.0
    barrier_instruction: 0.2ns
    java_call: 3ns
    interpreter_slowdown: 25.0
    c1_slowdown: 2.2
    c1_bytecode: 2.5us
    c2_bytecode: 25us
    c2_node: 6us
    emit_instruction: 300ns
    dominator_visit: 20ns
    sweep_mb: 5ms
    system_call: 600ns
    check_header: 0.6ns
    check_class: 1.8ns
    check_colour: 0.3ns
    histogram_object: 16.4ns
    histogram_miss: 56.9ns
    histogram_probe: 1.5ns
    histogram_bucket: 0.5ns
    index_divide: 3.6ns
    index_constant: 3.9ns
    index_fold: 1.6ns
    index_mask: 0.3ns
    core_cache: 512k
    vm_memory: 38m
    thread_memory: 39k
    method_metadata: 1460b
    symbols_per_metadata: 0.33
    compiler_scratch: 23m
    g1_remembered_share: 0.01
    string_table_memory: 28b
    string_table_entry: 17ns
    string_lookup: 1.85us
heap:
  model: cohort
  max: 512m
  initial: 512m
  min: 512m
  max_ram_percent: 25.0
  initial_ram_percent: 1.5625
  region_size: 1m
  min_free_percent: 40.0
  max_free_percent: 70.0
  pretouch: true
  compressed_oops: true
  object_alignment: 8b
  compact_headers: false
  metaspace_threshold: 21m
header:
  bits: {}
gc:
  collector: g1
  pause_goal: 200ms
  time_ratio: 12
  parallel_threads: 2
  concurrent_threads: 1
  dynamic_threads: true
  max_tenuring_threshold: 15
  survivor_ratio: 8
  target_survivor_percent: 50.0
  disable_explicit: false
  string_deduplication: false
  explicit_concurrent: false
  young_min_percent: 5.0
  young_max_percent: 60.0
  reserve_percent: 10.0
  ihop_percent: 45.0
  adaptive_ihop: true
  mixed_count_target: 8
  mixed_live_percent: 85.0
  mixed_max_percent: 10.0
  heap_waste_percent: 5.0
jit:
  model: statistical
  enabled: true
  tiered: true
  stop_at_tier: 4
  compiler_threads: 2
  threshold_scaling: 1.0
  code_cache: 240m
  segmented: true
  flushing: true
  warm: false
  inlining:
    enabled: true
    max_size: 35b
    hot_size: 325b
  ir:
    node_limit: 80000
    inline_node_limit: 18000
    inline_depth: 15
    inline_recursion: 1
    inline_code: 2500b
    elision: true
    dominators: update
barriers:
  g1_pre:
    enabled: true
    access: store
    tiers: [0, 1, 2, 3, 4]
    steps:
    - {do: test, name: marking, stall: 0.0, during: marking, slow: false}
    - {do: test, name: old value not null, instructions: 3, stall: 0.0, passes: 0.3, slow: false}
    - {do: read_counter, name: buffer index, stall: 0.0, slow: true}
    - {do: count_down, instructions: 2, stall: 0.0, slow: false}
    - {do: body, name: log the old value, instructions: 3, stall: 0.0, slow: false}
    - {do: test_counter, name: buffer full, instructions: 2, stall: 0.0, slow: false}
    - {do: call, stall: 0.0, slow: false}
    period: 1024
    callee:
      instructions: 200
      system_calls: 0.0
      inline: false
    expansion: as_g1
    covered_by: [allocate]
    elided_instructions: 0
  g1_post:
    enabled: true
    access: store
    tiers: [0, 1, 2, 3, 4]
    steps:
    - {do: test, name: crosses regions, instructions: 4, stall: 0.0, passes: 0.55, slow: false}
    - {do: test, name: not null, stall: 0.0, passes: 0.9, slow: false}
    - {do: test, name: card not young, instructions: 6, stall: 0.0, passes: 0.02, slow: false}
    - {do: test, name: fence and card not dirty, instructions: 3, stall: 45.0, passes: 0.5, slow: true}
    - {do: read_counter, name: buffer index, stall: 0.0, slow: false}
    - {do: count_down, instructions: 2, stall: 0.0, slow: false}
    - {do: body, name: dirty and log the card, instructions: 7, stall: 0.0, slow: false}
    - {do: test_counter, name: buffer full, instructions: 2, stall: 0.0, slow: false}
    - {do: call, stall: 0.0, slow: false}
    period: 256
    callee:
      instructions: 200
      system_calls: 0.0
      inline: false
    expansion: as_g1
    covered_by: [allocate]
    elided_instructions: 0
workload:
  mode: service
  load: 1.0
  threads: 2
  busy_cores: 0.974
  allocation_rate: 141767475b/s
  live_set: 2m
  object_size: 56b
  clump: 16k
  exact_sizes: false
  lifetimes:
  - {share: 0.9508, mean: 231us, leak: false, clock: work, reference_arrays: false}
  - {share: 0.0492, age: 1.83s, leak: false, clock: wall, size: 39b, reference_arrays: false}
  - {share: 0.0, leak: true, clock: work, size: 45b, reference_arrays: false}
  - {share: 0.0, mean: 231us, leak: false, clock: work, size: 513k..4m, reference_arrays: false}
  - {share: 0.0, leak: true, clock: work, size: 513k..4m, reference_arrays: false}
  expire_by: arrivals
  warm_up: 2s
  phases:
  - {duration: 86.92ms, mode: batch, load: 1.0, allocation_rate: 229218714b/s, busy_cores: 1.0, shares: [0.5918, 0.1504, 0.2578, 0.0, 0.0]}
  - {duration: 23.33ms, mode: batch, load: 1.0, allocation_rate: 1399m/s, busy_cores: 1.0, shares: [0.139, 0.01082, 0.830414, 0.007366, 0.0124]}
  - {duration: 95.82ms, mode: batch, load: 1.0, allocation_rate: 167m/s, busy_cores: 1.0, shares: [0.77432, 0.03058, 0.1951, 0.0, 0.0]}
  - {duration: 113.6ms, mode: batch, load: 1.0, allocation_rate: 387584k/s, busy_cores: 1.0, shares: [0.991736, 0.0, 0.008264, 0.0, 0.0]}
  - {duration: 403ms, mode: batch, load: 1.0, allocation_rate: 595905741b/s, busy_cores: 1.0, shares: [1.0, 0.0, 0.0, 0.0, 0.0]}
  - {duration: 1.675s, load: 1.011, shares: [0.90598, 0.0539, 0.04012, 0.0, 0.0]}
  - {duration: 6.307s, load: 0.997, shares: [0.9508, 0.0492, 0.0, 0.0, 0.0]}
  repeat_phases: false
  bursts: []
  references:
    loads: 100/us
    stores: 20/us
    old_to_young: 0.0001
    per_object: 2.0
    nepotism: 0.05
  methods:
    count: 3738
    skew: 1.25
    mean_size: 60b
    shape:
      loads: 2.7
      stores: 0.9
      allocations: 1.0
      calls: 6.8
      branches: 3.3
      rare_branches: 0.01
    written: {}
  classes:
    loaded: 0b
    loading_time: 10s
    churn: 0b/s
    leak: 0b/s
  strings:
    share: 0.25
    duplicates: 0.5
    size: 88b
  class_mix:
    count: 1000
    skew: 1.0
    value_share: 0.0
  graph:
    shapes: [list, tree, map, array]
    structure_objects: 16
    changes: 20000/s
    hashed: 0.02
    locked: 0.002
    inflated: 0.25
    larval: 0.01
  type_checks:
    acmp:
      rate: 0/s
    flat:
      rate: 0/s
    null_free:
      rate: 0/s
    larval:
      rate: 0/s
  polls:
    gap: 20us
    stretch: 0s
    stretch_share: 0.0
