"""Serial and Parallel: a young and an old generation, each collected in a pause."""
