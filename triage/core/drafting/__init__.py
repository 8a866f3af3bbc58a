"""A session made into a case."""
