"""Collectors, and the parts that they share."""
