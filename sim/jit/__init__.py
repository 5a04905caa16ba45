"""Tiered compilation and the code cache."""
