# Which ways of self-forwarding are safe under which headers? See docs/studies/self-forwarding.md.
scenario: ../self-forwarding.yaml
grid:
  header.layout: [legacy, jdk21, jdk25, compact, valhalla2021, valhalla25]
  header.self_forwarding: [overwrite, low_bits, bit]
  header.preserve:
    - null                                  # the layout's own rule
    - [lock, hash, larval, inline_type]     # PR 10's answer to Valhalla
