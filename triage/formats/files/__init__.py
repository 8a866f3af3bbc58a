"""Bytes to text, values and rows."""
