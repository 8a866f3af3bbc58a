"""A file of sessions, in any format. `reader` is the way in."""
