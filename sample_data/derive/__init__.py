"""The scripts that derive the sample study and the built-in annotation from packages."""
