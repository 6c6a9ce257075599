"""Tables too large to hold, read in parts."""
