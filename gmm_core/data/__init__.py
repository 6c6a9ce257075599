"""Bytes to a table, and a table to rows of numbers. Knows nothing of mixtures."""
