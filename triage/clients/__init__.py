"""Calls outward. No Django."""
