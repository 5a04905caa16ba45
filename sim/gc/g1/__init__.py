"""The Garbage-First collector."""
