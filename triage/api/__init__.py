"""The HTTP API. A route parses, calls an action or a query, and answers."""
