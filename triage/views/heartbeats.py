from celery import current_app
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path

from triage.models.heartbeats import Heartbeat
from triage.queries.heartbeats import alive


def _broker_is_up() -> bool:
    try:
        with current_app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except Exception:  # each transport has errors of its own
        return False
    return True


def healthz(request: HttpRequest, every_part: bool = False) -> HttpResponse:
    """Pages need only the database, so that alone decides /healthz. /healthz/all is for monitoring."""
    try:
        kinds, database = alive(), True
    except Error:
        kinds, database = set(), False
    parts = {
        "database": database,
        "broker": _broker_is_up(),
        "workers": Heartbeat.WORKER in kinds,
        "beat": Heartbeat.BEAT in kinds,
    }
    healthy = all(parts.values()) if every_part else database
    return JsonResponse({name: "ok" if up else "down" for name, up in parts.items()}, status=200 if healthy else 503)


urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("healthz/all", healthz, {"every_part": True}, name="healthz_all"),
]
