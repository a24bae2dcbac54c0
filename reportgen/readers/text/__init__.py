"""Delimited text and spreadsheets, as cells."""
