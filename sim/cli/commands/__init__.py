"""The commands' arguments. The work is imported only once a command runs, so that `--help` is quick."""
