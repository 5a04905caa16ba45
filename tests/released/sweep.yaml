scenario: app.yaml
grid: {gc.collector: [serial, parallel]}
keep_runs: true
