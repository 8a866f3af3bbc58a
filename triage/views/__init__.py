"""The screens. A view parses, calls an action or a query, and answers. Each module lists its own routes."""
