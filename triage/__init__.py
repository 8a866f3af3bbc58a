"""The application: its layers are described in docs/architecture.md."""
