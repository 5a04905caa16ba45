# The tier and code-cache settings of the Bank rows in validation/recordings/mechanisms.csv.
scenario: ../bank.yaml
grid:
  flags:
    - ""
    - "-XX:-TieredCompilation"
    - "-XX:TieredStopAtLevel=1"
    - "-XX:ReservedCodeCacheSize=4m"
    - "-XX:ReservedCodeCacheSize=3m -XX:-UseCodeCacheFlushing"
    - "-Xint"
replicates: 5
