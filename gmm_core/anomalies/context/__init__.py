"""What is expected of a row, given its group, its conditions, its season and its recent past."""
