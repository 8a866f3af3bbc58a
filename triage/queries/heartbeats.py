from datetime import timedelta

from django.utils import timezone

from triage.models.heartbeats import Heartbeat

HEARTBEAT_SECONDS = 10


def alive(host: str | None = None) -> set[str]:
    """The kinds of process that are alive, anywhere or on one host."""
    fresh = Heartbeat.objects.filter(seen_at__gte=timezone.now() - timedelta(seconds=HEARTBEAT_SECONDS * 4))
    return set((fresh.filter(host=host) if host else fresh).values_list("kind", flat=True))
