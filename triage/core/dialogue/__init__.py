"""Playing a case's simulated user."""
