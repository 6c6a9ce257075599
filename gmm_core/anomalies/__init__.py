"""Unlikely rows: their scores, p-values, thresholds and reasons."""
