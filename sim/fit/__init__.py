"""From a GC log's events to a scenario that reproduces them."""
