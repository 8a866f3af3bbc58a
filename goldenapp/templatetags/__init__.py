"""Template tags that need the demo, which the app does not import."""
