"""A file to a table."""
