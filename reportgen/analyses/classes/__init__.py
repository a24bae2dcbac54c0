"""Which terms change, and the classes that they form."""
