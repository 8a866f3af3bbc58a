from django.db import models

from triage.models.fields import JsonText
from triage.models.runs import Run


class RunDigest(models.Model):
    """What comparisons need of a finished run, in one row that is quick to read."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    #: Version, digests, judge and mean usage, by the result's row id. So nothing here names a purged case.
    results = JsonText()
