"""Providers' dialects of messages and tools."""
