"""What all pages and reports are made of."""
