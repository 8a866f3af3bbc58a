from django.db import models
from django.db.models import Q

from triage.models.cases import Case
from triage.models.runs import Trial
from triage.models.sessions import Session


class Pin(models.Model):
    """A session or trial that a case should pass, or should fail. It copies no text, and goes with what it pins."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="pins", db_index=False)
    session = models.ForeignKey(Session, models.CASCADE, null=True, related_name="pins")
    trial = models.ForeignKey(Trial, models.CASCADE, null=True, related_name="pins")
    should_pass = models.BooleanField()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["case", "session"], name="pin_session_once"),
            models.UniqueConstraint(fields=["case", "trial"], name="pin_trial_once"),
            models.CheckConstraint(
                condition=Q(session=None, trial__isnull=False) | Q(trial=None, session__isnull=False),
                name="pin_has_one_subject",
            ),
        ]
