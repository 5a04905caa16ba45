"""Mutators, safepoints, and the assembly of a JVM."""
