"""The quality of the samples."""
