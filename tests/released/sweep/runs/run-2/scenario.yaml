format: 1
name: app
seed: 1
duration: 4s
events: collections
jdk: 21
platform:
  preset: linux-x64
  cpus: 2
  cpu_period: 100ms
  active_cpus: 2
  memory: 16g
  container_support: true
  cost_scale: 1.0
  noise: 0.1
  costs:
    pause_setup: 400us
    worker_start: 20us
    time_slice: 4ms
    wake_priority: 3.0
    contention: 0.03
    vm_roots: 155us
    thread_roots: 10us
    card_scan: 200ns
    copy_object: 150ns
    copy_kb: 315ns
    serial_copying: 1.35
    g1_sharing: 0.3
    parallel_sharing: 0.15
    g1_roots: 100us
    failed_object: 80ns
    preserved_mark: 80ns
    region: 1.4us
    mark_roots: 3.3ms
    mark_object: 70ns
    remark: 1.1ms
    scan_object: 30ns
    update_object: 50ns
    bitmap_mb: 2us
    full_mark_object: 70ns
    compact_object: 55ns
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
  max: 256m
  initial: 256m
  min: 256m
  max_ram_percent: 25.0
  initial_ram_percent: 1.5625
  new_ratio: 2
  pretouch: false
  compressed_oops: true
  object_alignment: 8b
  compact_headers: false
  metaspace_threshold: 21m
header:
  bits: {}
gc:
  collector: parallel
  time_ratio: 99
  parallel_threads: 2
  dynamic_threads: true
  max_tenuring_threshold: 15
  disable_explicit: false
  string_deduplication: false
  adaptive_size: true
  overhead_limit: true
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
  warm: true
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
  card_mark:
    enabled: true
    access: store
    tiers: [0, 1, 2, 3, 4]
    steps:
    - {do: body, name: dirty the card, instructions: 3, stall: 0.0, slow: false}
    expansion: early
    covered_by: []
    elided_instructions: 0
workload:
  mode: service
  load: 1.0
  threads: 4
  busy_cores: 1.0
  allocation_rate: 100m/s
  live_set: 40m
  object_size: 56b
  clump: 16k
  exact_sizes: false
  lifetimes:
  - {share: 1.0, mean: 10ms, leak: false, clock: work, reference_arrays: false}
  expire_by: time
  warm_up: 0s
  phases: []
  repeat_phases: false
  bursts: []
  references:
    loads: 100/us
    stores: 20/us
    old_to_young: 0.0001
    per_object: 2.0
    nepotism: 0.05
  methods:
    count: 3000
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
