from django.db import models

from triage.models.agents import Agent
from triage.models.fields import JsonText
from triage.models.jobs import Job
from triage.models.runs import Run


class Share(models.Model):
    """One worker's part in a run, or in a test of a connection. Its job writes it several times a second."""

    job = models.OneToOneField(Job, models.CASCADE, related_name="share")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")
    worker = models.CharField(max_length=32)
    #: A `core.connections.slots.Urgency`.
    urgency = models.PositiveSmallIntegerField()
    slots_wanted = models.PositiveIntegerField(default=0)
    slots_held = models.PositiveIntegerField(default=0)
    #: The trials that it is playing or is about to, each as its result's id and its number.
    hand = JsonText(default=list)
    #: After this its worker is taken to be gone, and its slots and trials are free.
    until = models.DateTimeField()
