"""Mixture-model analysis of a table."""
