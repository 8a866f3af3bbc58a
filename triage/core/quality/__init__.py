"""Whether a case tests anything."""
