"""What an edit changed in a case, and whether it loosens it."""
