"""A release on disk, and the folder that holds it."""
