# Each collector's barriers at each access profile, under both compilers.
scenario: ../barrier-costs.yaml
grid:
  gc.collector: [parallel, g1, zgc, shenandoah]
  workload.references.profile: [low, median, high]
  jit.model: [statistical, ir]
