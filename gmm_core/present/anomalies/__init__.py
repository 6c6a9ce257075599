"""The words, charts and report of anomalies."""
