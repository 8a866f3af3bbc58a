from django.db import models

from triage.models.fields import JsonText
from triage.models.people import User
from triage.models.projects import Project


class Event(models.TextChoices):
    ROUND = "round", "A round opens"
    REVIEW = "review", "A change waits for review"
    DISPUTE = "dispute", "A change is disputed"
    RED_RUN = "red_run", "A scheduled run turns red or undecided, or keeps being skipped"


def _every_event() -> list[str]:
    return list(Event.values)


class Reminders(models.Model):
    """What a project wants to be told, and how far its audit log has been read for that."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="reminders")
    by_email = JsonText(default=_every_event)
    #: A dispute is told to the whole channel only if an admin asks for that: it gives a verdict away.
    by_webhook = JsonText(default=("round", "review", "red_run"))
    #: Sealed: whoever has the address can post to the channel.
    webhook = models.TextField(blank=True)
    #: Every audit entry up to this id is dealt with, and so are the later ones that are listed.
    read_to = models.BigIntegerField(default=0)
    read_since = JsonText(default=list)


class Notice(models.Model):
    """One message to one receiver. It holds ids and figures, never the text of a session."""

    WAITING, SENT, FAILED = "waiting", "sent", "failed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="notices")
    #: Null for the webhook.
    to = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    text = models.TextField()
    detail = models.TextField(blank=True)
    path = models.TextField()
    status = models.CharField(max_length=10, default=WAITING)
    #: Why the last try failed.
    trouble = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
