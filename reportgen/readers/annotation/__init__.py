"""Genes, their identifiers and their terms."""
