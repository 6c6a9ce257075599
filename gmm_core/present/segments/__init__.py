"""The words, charts and report of a segmentation."""
