# Reported: in a container with one CPU or under 1792 MB, a JVM with no collector flag runs Serial.
# Remedy: --flags=-XX:+UseG1GC, or --set platform.memory_limit=2g
# The threshold is HotSpot's. All figures here are chosen.
duration: 10min
platform: {cpus: 16, cpu_limit: 4, memory_limit: 1536m}
heap: {max_ram_percent: 70}

workload:
  threads: 16
  busy_cores: 1
  allocation_rate: 150m/s
  live_set: 350m
  lifetimes:
    - {share: 0.98, mean: 5ms}
    - {share: 0.02, age: 30s}
