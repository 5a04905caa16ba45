# G1's barriers, expanded early as up to JDK 23 and late as from 24 (JEP 475).
scenario: ../barrier-costs.yaml
grid:
  barriers:
    - {g1_pre: {expansion: early}, g1_post: {expansion: early}}
    - {g1_pre: {expansion: late}, g1_post: {expansion: late}}
replicates: 3
