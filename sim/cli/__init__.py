"""The jvmsim command."""
