"""From the matrix as read to the one that is analysed."""
