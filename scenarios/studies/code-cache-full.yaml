# A code cache that is too small, under the sweeper of JDK 17 and the GC of JDK 21.
scenario: ../code-cache-full.yaml
grid:
  jdk: [17, 21]
  flags:
    - ""
    - "-XX:-UseCodeCacheFlushing"
    - "-XX:+TieredCompilation"
    - "-XX:ReservedCodeCacheSize=240m"
