"""Golden's own case files: JSONL, YAML and CSV."""
