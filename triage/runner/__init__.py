"""Plays cases against an agent. Shared by the command line and the workers; no Django."""
