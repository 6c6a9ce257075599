"""What a fit says about a table: segments, anomalies, comparisons and drift."""
