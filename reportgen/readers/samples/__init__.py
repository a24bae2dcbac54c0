"""What is known of the samples."""
