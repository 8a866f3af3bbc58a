"""The application: its layers are described in docs/architecture.md."""

from triage import _moved

_moved.install()
