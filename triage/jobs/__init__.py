"""Work done away from a request: claim by an action, do the slow or outward part, save by an action."""
