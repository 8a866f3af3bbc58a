"""What a case means and how a transcript is graded. Pure Python: no I/O, no Django."""
