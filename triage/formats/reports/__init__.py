"""A run, written out."""
