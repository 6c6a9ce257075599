"""The anomaly score of rows of numbers: its mixtures, their calibration, and the cells at fault."""
