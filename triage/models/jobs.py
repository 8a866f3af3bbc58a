from django.db import models
from django.db.models import Q
from django.utils import timezone

PLAY_RUN, JOIN_RUN = "play_run", "join_run"
#: The jobs that wait on an agent. They go by the queue `runs`, and every other by Celery's default queue.
RUN_JOBS = (PLAY_RUN, JOIN_RUN, "test_connection")


class Job(models.Model):
    """Work that is still to be done. This table is the truth; the broker only wakes workers."""

    name = models.CharField(max_length=50)
    #: The id of the row that the job is about.
    subject = models.BigIntegerField()
    #: Jobs that share a lane run one at a time, across all workers.
    lane = models.CharField(max_length=100, blank=True)
    attempts = models.PositiveIntegerField(default=0)
    not_before = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(default=timezone.now)
    #: Blank while no worker holds it.
    lease_token = models.CharField(max_length=32, blank=True)
    lease_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["lane"], condition=~Q(lane="") & ~Q(lease_token=""), name="job_one_a_lane")
        ]
