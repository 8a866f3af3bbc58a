from django.db import models

from triage.models.cases import Case
from triage.models.fields import JsonText


class CaseImport(models.Model):
    """What the last import gave a case. It tells a change in the file from an edit made here since."""

    case = models.OneToOneField(Case, models.CASCADE, related_name="last_import")
    digest = models.CharField(max_length=64)
    #: A digest of each field. Null for an import from before these were kept.
    fields = JsonText(null=True)
