"""Golden: the golden test set for an AI agent. Importing this package loads neither Django nor Celery."""

__version__ = "0.1.0"
