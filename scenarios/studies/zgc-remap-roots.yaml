# How long ZGC's walk of the page table takes. found_old is what JDK 25 does.
scenario: ../zgc-remap-roots.yaml
grid:
  platform.preset: [linux-x64, windows-x64, macos-aarch64]
  heap.max: [16g, 256g, 512g, 16t]
  gc.old_threads: [1, 2, 4]
  gc.index_distributor: [claim_tree, striped, found_old]
