"""A file of any kind to a grid of cells."""
