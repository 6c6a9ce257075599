"""A table to rows of numbers."""
