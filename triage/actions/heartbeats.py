import socket
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from triage.models.heartbeats import Heartbeat


@transaction.atomic
def show_alive(kind: str) -> None:
    now = timezone.now()
    Heartbeat.objects.update_or_create(kind=kind, host=socket.gethostname(), defaults={"seen_at": now})
    Heartbeat.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
