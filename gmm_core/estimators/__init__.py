"""The scikit-learn-style classes, and `sweep`."""
