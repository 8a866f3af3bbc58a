"""Released names that Golden itself no longer uses. They are reached only through `triage._moved`."""
