"""The order of the sections, the summary and the methods."""
