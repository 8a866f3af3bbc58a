"""Where a session most likely went wrong, so that nobody has to read it from the top."""
