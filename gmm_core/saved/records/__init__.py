"""What a model file holds, one module for each subject. docs/model-format.md describes every field."""
