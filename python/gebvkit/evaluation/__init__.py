"""Cross-validation, its measures, and comparisons of models."""
