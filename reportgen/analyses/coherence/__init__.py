"""Which terms behave as a unit."""
