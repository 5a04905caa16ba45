"""How large an input may be. docs/limits.md lists these, with the ranges that single keys declare."""

MAX_FILE_BYTES = 1 << 20
MAX_VALUES = 100_000  # counted after aliases are expanded
MAX_DEPTH = 20
MAX_RUNS = 100_000
