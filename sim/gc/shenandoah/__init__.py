"""The Shenandoah collector, with its adaptive heuristics."""
