from functools import cached_property
from typing import Literal

from django.db import models

from triage.core.likely_steps.model_prompt import Proposed, ProposedCard
from triage.models.fields import JsonText
from triage.models.sessions import Session


class StepSuggestion(models.Model):
    """What a model last proposed for promoting a session. It may quote the session, and is erased with it."""

    session = models.OneToOneField(Session, models.CASCADE, related_name="+")
    #: The session's, when the model was asked. Once the session has changed, the steps may be others.
    content_hash = models.CharField(max_length=64)
    #: The version of the model that answered.
    model = models.CharField(max_length=200, blank=True)
    card = JsonText(null=True)
    reason = models.TextField(blank=True)
    #: Why there is no card, once a worker has tried.
    trouble = models.TextField(blank=True)

    @property
    def status(self) -> Literal["running", "ready", "failed"]:
        if self.card:
            return "ready"
        return "failed" if self.trouble else "running"

    @cached_property
    def proposed(self) -> Proposed | None:
        return Proposed(ProposedCard.from_json(self.card), self.reason) if self.card else None
