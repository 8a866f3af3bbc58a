from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from triage.models.heartbeats import Heartbeat
from triage.models.sealing import key_fingerprint

HEARTBEAT_SECONDS = 10
#: A process that has shown no life for this long is taken to be gone.
SILENCE = timedelta(seconds=HEARTBEAT_SECONDS * 4)


def alive(host: str | None = None) -> set[str]:
    """The kinds of process that are alive, anywhere or on one host."""
    fresh = Heartbeat.objects.filter(seen_at__gte=timezone.now() - SILENCE)
    return set((fresh.filter(host=host) if host else fresh).values_list("kind", flat=True))


def is_the_servers_key(key: str, heartbeats: Sequence[Heartbeat]) -> bool:
    """Whether a web process has it, or had when the last one stopped. Any key will do if none was ever seen."""
    webs = [one for one in heartbeats if one.kind == Heartbeat.WEB]
    if not webs or not key:
        return True
    last_seen = max(one.seen_at for one in webs)
    return any(one.key == key for one in webs if one.seen_at >= last_seen - SILENCE)


def has_the_servers_key() -> bool:
    return is_the_servers_key(key_fingerprint(), list(Heartbeat.objects.filter(kind=Heartbeat.WEB)))
