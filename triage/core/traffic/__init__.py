"""Flagging, finding and grouping production sessions."""
