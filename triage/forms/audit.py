from django import forms
from django.db.models import QuerySet
from django.http import QueryDict

from triage.forms.base import cleaned
from triage.models.audit import AuditEntry
from triage.models.people import Member
from triage.models.projects import Project
from triage.queries.audit import audit_log
from triage.queries.people import everyone_in


class AuditFilterForm(forms.Form):
    actor = forms.CharField(label="Who", required=False)
    action = forms.CharField(label="What", required=False, widget=forms.TextInput({"placeholder": "“approved”"}))
    subject = forms.CharField(label="About", required=False, widget=forms.TextInput({"placeholder": "an exact id"}))
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))

    def __init__(self, project: Project, data: QueryDict) -> None:
        super().__init__(data)
        self._project = project
        people = [(member.user.username, str(member.user)) for member in everyone_in(project)]
        self.fields["actor"].widget = forms.Select(choices=[("", "Anyone"), *people])

    def entries(self, seen_by: Member | None = None) -> QuerySet[AuditEntry]:
        return audit_log(self._project, seen_by=seen_by, **cleaned(self))
