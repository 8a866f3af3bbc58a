from django.db import models

from triage.models.fields import JsonText
from triage.models.runs import Run


class RunDigest(models.Model):
    """What comparisons need of a finished run, in one row that is quick to read."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    #: The fields of a `core.results.columns.RunColumns`.
    results = JsonText()
