import os
import socket
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from triage.models.heartbeats import Heartbeat
from triage.models.sealing import key_fingerprint


def _this_process(kind: str) -> dict[str, str | int]:
    return {"kind": kind, "host": socket.gethostname(), "process": os.getpid() if settings.REDIS_URL else 0}


def show_alive(kind: str) -> None:
    """In no transaction, so that a process which freezes here holds no lock."""
    now, process = timezone.now(), _this_process(kind)
    Heartbeat.objects.bulk_create(
        [Heartbeat(**process, key=key_fingerprint(), seen_at=now)],
        update_conflicts=True,
        unique_fields=list(process),
        update_fields=["key", "seen_at"],
    )
    Heartbeat.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()


def show_stopped(kind: str) -> None:
    Heartbeat.objects.filter(**_this_process(kind)).delete()
