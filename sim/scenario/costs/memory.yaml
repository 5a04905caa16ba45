# Measured on OpenJDK 21.0.10, as resident memory and with native memory tracking.
linux-x64:
  vm_memory: {value: 37m, measured: validation/measure_memory.py}
  thread_memory: {value: 50k, measured: 'validation/measure_memory.py, on threads with shallow stacks'}
  method_metadata: {value: 1460b, assumed: the ratio by which a log's metaspace is turned into methods}
  symbols_per_metadata: {value: 0.32, measured: 'validation/measure_memory.py, on javac'}
  compiler_scratch: {value: 23m, measured: 'validation/measure_memory.py, on javac'}
  g1_remembered_share: {value: 0.01, assumed: 'it follows the references between regions, which no log shows'}
