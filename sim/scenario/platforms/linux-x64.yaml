# Each cost is measured (with the command), published (with the link) or assumed (with the reason).
# Measured on OpenJDK 21.0.10, in a virtual machine with two AMD EPYC cores.
costs:
  pause_setup: {value: 200us, measured: validation/measure_costs.py}
  worker_start: {value: 20us, assumed: a futex wake-up and a context switch}
  contention: {value: 0.03, assumed: 'copying is bound by memory latency, so it scales nearly linearly'}
  vm_roots: {value: 300us, measured: validation/measure_costs.py}
  thread_roots: {value: 10us, assumed: a stack of a few dozen frames}
  card_scan: {value: 200ns, assumed: two cache misses}
  copy_object: {value: 100ns, measured: validation/measure_costs.py}
  copy_kb: {value: 200ns, measured: validation/measure_costs.py}
  failed_object: {value: 60ns, assumed: a cache miss on the header}
  region: {value: 1us, measured: validation/measure_costs.py}
  mark_roots: {value: 2ms, measured: validation/measure_costs.py}
  mark_object: {value: 50ns, assumed: 'half a cache miss, since the marker prefetches'}
  remark: {value: 600us, measured: validation/measure_costs.py}
  rebuild_object: {value: 20ns, assumed: a scan in address order}
  bitmap_mb: {value: 2us, assumed: 16k of bitmap cleared at 8 GB/s}
  full_mark_object: {value: 50ns, assumed: as mark_object}
  compact_object: {value: 40ns, assumed: three passes in address order}
  touch_mb: {value: 500us, measured: validation/measure_costs.py}
  call: {value: 1ns, assumed: 'a call, a return and spills: three or four cycles'}
  inlined.copy_to_survivor: {value: true, assumed: HotSpot marks it for inlining}
  inlined.visit_reference: {value: true, assumed: HotSpot marks it for inlining}
  inlined.mark_in_bitmap: {value: true, assumed: HotSpot marks it for inlining}
  barrier_instruction: {value: 0.2ns, assumed: 'under one cycle, since barriers overlap with the code around them'}
  java_call: {value: 3ns, assumed: about ten cycles}
  interpreter_slowdown: {value: 25, assumed: 'an H2 benchmark ran 20 times as long under -Xint, warm-up included'}
  c1_slowdown: {value: 2.2, assumed: 'the same benchmark ran 1.75 times as long under C1 alone, warm-up included'}
  c1_bytecode: {value: 2.5us, assumed: about 400k of bytecode a second}
  c2_bytecode: {value: 25us, assumed: about 40k of bytecode a second}
