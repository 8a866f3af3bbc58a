from django.db import models

from triage.models.fields import JsonText
from triage.models.people import User
from triage.models.projects import Project


class SpanBundle(models.Model):
    """The spans of one trace that came in one request, encrypted.

    They stay for some minutes after their session is stored, so that it can be put together and redacted
    again, whole, when more of it comes.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="span_bundles", db_index=False)
    sent_by = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    #: Keyed hashes, since an id may be personal data. `conversation` is blank while no span has named one.
    trace = models.CharField(max_length=32)
    conversation = models.CharField(max_length=32, blank=True)
    sealed = models.BinaryField()
    received_at = models.DateTimeField()
    #: When to store its session; null once that is done.
    due_at = models.DateTimeField(null=True)
    #: When to delete it: the same for all bundles of a session, so that they go together.
    expires_at = models.DateTimeField(null=True, db_index=True)
    #: The origin of the session that it is in; blank while it is in none.
    stored_as = models.CharField(max_length=32, blank=True)
    #: How much of that session was there before these bundles.
    earlier = JsonText(null=True)
    #: Set while it waits for a worker with the secret key that it was sealed under.
    is_unreadable = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["project", "trace"]),
            models.Index(fields=["project", "conversation"]),
            models.Index(fields=["project", "due_at"]),
            models.Index(fields=["project", "expires_at"]),
            models.Index(fields=["project"], condition=models.Q(is_unreadable=True), name="spans_unreadable"),
        ]
