"""Rows and results to files."""
