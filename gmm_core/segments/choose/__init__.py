"""How many segments, and which."""
