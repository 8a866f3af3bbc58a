"""Every write. An action checks the rules, and owns its transaction and its audit entry."""
