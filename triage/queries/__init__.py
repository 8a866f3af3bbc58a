"""Reads, always scoped to a project. A look-up that finds nothing raises Http404."""
