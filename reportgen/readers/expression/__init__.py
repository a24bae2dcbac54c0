"""The matrix, in each of its formats."""
