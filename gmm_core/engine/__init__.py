"""Fitting mixtures to arrays. Knows nothing of column names."""
