"""What to simulate: the typed model, its units, JVM flags, ergonomics and platform presets."""
