import logging
from dataclasses import asdict
from typing import Any

from celery import current_app
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path

from triage.queries.outages import redis_failed
from triage.queries.server_health import ServerHealth, oldest_waiting_job, server_health

logger = logging.getLogger(__name__)


def _try_the_broker() -> None:
    if redis_failed:
        return
    try:
        with current_app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except Exception as error:  # each transport has errors of its own
        logger.warning("Redis cannot be used: %s", error)
        redis_failed.note()


def healthz(request: HttpRequest, every_part: bool = False) -> HttpResponse:
    """Pages need only a database that answers, so that alone decides /healthz. /healthz/all is for monitoring."""
    _try_the_broker()
    try:
        health, oldest = server_health(), oldest_waiting_job()
    except Error:
        health = ServerHealth(database="down", broker="down" if redis_failed else "ok", workers="down", beat="down")
        oldest = None
    body: dict[str, Any] = dict(health.parts)
    if health.problems:
        body["problems"] = health.problems
    if oldest:
        body["oldest_waiting_job"] = asdict(oldest)
    healthy = set(health.parts.values()) == {"ok"} if every_part else health.database != "down"
    return JsonResponse(body, status=200 if healthy else 503)


urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("healthz/all", healthz, {"every_part": True}, name="healthz_all"),
]
