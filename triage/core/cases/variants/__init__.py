"""One case, asked other ways."""
