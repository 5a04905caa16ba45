"""The object heap: real objects with real headers, which collectors trace, copy and can corrupt."""
