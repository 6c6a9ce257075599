"""Model files, and a saved model applied to new rows."""
