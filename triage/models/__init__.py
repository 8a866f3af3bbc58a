"""Tables and constraints, one module a feature. Import a model from its own module."""

import sys

from triage.discovery import modules_of

modules_of(sys.modules[__name__])
