"""From spans to one conversation."""
