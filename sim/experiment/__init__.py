"""Runs, sweeps and predictions, with their files."""
