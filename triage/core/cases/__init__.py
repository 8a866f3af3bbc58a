"""What a case is: its input, fixtures and checks, and those in plain words."""
