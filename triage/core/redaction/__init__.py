"""Replacing personal data with stand-ins, before anything is stored."""

from triage.core.redaction.hits import KINDS, Replaced
from triage.core.redaction.redactor import RedactedSession, Redactor
from triage.core.redaction.rules import Rules

__all__ = ["KINDS", "RedactedSession", "Redactor", "Replaced", "Rules"]
