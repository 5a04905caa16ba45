"""The machine that all simulated threads share."""
