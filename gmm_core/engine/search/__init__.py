"""Looking for the best fit of one model, or of many."""
