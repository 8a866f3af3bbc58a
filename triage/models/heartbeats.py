from django.db import models


class Heartbeat(models.Model):
    """When a worker or beat process last showed that it was alive."""

    WORKER, BEAT = "worker", "beat"

    kind = models.CharField(max_length=10)
    host = models.CharField(max_length=255)
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "host"], name="heartbeat_once")]
