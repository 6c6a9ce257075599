"""The teaching runs."""
