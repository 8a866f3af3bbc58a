"""Whether the set is still worth trusting: measuring it, the last measurement, and the monthly review."""
