"""A segmentation: its search, its model, and how far to trust it."""
