"""One folder for each analysis: what it computes, and what the report says of it."""
