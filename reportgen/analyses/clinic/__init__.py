"""Clinical variables against clusters and modules."""
