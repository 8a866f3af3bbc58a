from django.db import models


class Heartbeat(models.Model):
    """When a process last showed that it was alive. A worker that is stopped in good order deletes its own."""

    WORKER, BEAT, WEB = "worker", "beat", "web"

    kind = models.CharField(max_length=10)
    host = models.CharField(max_length=255)
    #: Its process id; 0 where one process does everything, so that a restart takes over the row.
    process = models.IntegerField(default=0)
    #: The fingerprint of its secret key.
    key = models.CharField(max_length=16, blank=True)
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "host", "process"], name="heartbeat_once_a_process")]
