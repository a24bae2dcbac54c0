"""Groups of genes that move together."""
