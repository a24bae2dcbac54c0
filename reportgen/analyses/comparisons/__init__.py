"""Which genes change, for each design."""
