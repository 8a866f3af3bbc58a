"""What is wrong with the server, worked out once for the health check and for every screen."""

from dataclasses import dataclass, field
from datetime import timedelta

from django.db.models import Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from triage.core.text import counted
from triage.models.heartbeats import Heartbeat
from triage.models.jobs import JOIN_RUN, Job
from triage.models.otlp import SpanBundle
from triage.models.projects import Project
from triage.queries.heartbeats import SILENCE, is_the_servers_key
from triage.queries.outages import Outage, disk_is_full, redis_failed

#: How long a worker that went silent is spoken of.
_MISSED_FOR = timedelta(minutes=5)

NO_WORKER = (
    "No worker is running, so runs, imports and triage rounds will wait. "
    "Whoever runs this server should start “goldenapp worker”."
)
NO_BEAT = (
    "The clock is not running, so schedules and retries will wait. "
    "Whoever runs this server should start “goldenapp beat”."
)
NO_REDIS = (
    "Redis is not answering, so runs, imports and live sessions will wait. Nothing is lost. "
    "Tell whoever runs this server."
)
_OTHER_KEY = (
    "A worker has another secret key than the web server, so it takes no work. "
    "Whoever runs this server should give every process the same GOLDEN_SECRET_KEY."
)
_SPANS_WAIT = (
    "Some live sessions came in under another secret key, and wait for a worker that has it. "
    "Whoever runs this server should bring back that GOLDEN_SECRET_KEY within a week."
)


@dataclass
class ServerHealth:
    """Each part is "ok", or a word or two for what it is instead."""

    database: str = "ok"
    broker: str = "ok"
    workers: str = "ok"
    beat: str = "ok"
    #: In sentences, what "down" does not say.
    problems: list[str] = field(default_factory=list)

    @property
    def parts(self) -> dict[str, str]:
        return {"database": self.database, "broker": self.broker, "workers": self.workers, "beat": self.beat}

    @property
    def notices(self) -> list[str]:
        """What a screen says."""
        notices = [NO_REDIS] if self.broker == "down" else []
        if self.workers == "down":
            notices.append(NO_WORKER)
        elif self.beat == "down":
            notices.append(NO_BEAT)
        return notices + self.problems


@dataclass(frozen=True)
class WaitingJob:
    name: str
    seconds: int


def server_health(project: Project | None = None) -> ServerHealth:
    """It calls nothing but the database. With a project, it leaves out what concerns only others."""
    health, heartbeats, now = ServerHealth(), list(Heartbeat.objects.all()), timezone.now()
    living = [one for one in heartbeats if one.seen_at >= now - SILENCE]
    workers = [one for one in living if one.kind == Heartbeat.WORKER]
    if redis_failed:
        health.broker = "down"
    if not any(one.kind == Heartbeat.BEAT for one in living):
        health.beat = "down"
    if disk_is_full():
        health.database = "full"
        health.problems.append(Outage.FULL.value)
    if not all(is_the_servers_key(one.key, heartbeats) for one in workers):
        health.workers = "wrong secret key"
        health.problems.append(_OTHER_KEY)
    unreadable = project.span_bundles if project else SpanBundle.objects
    if unreadable.filter(is_unreadable=True).exists():
        health.workers = "wrong secret key"
        health.problems.append(_SPANS_WAIT)
    silent = [one for one in heartbeats if one.kind == Heartbeat.WORKER and SILENCE < now - one.seen_at < _MISSED_FOR]
    if not workers:
        health.workers = "down"
    elif silent:
        health.problems.append(f"{counted(len(silent), 'worker')} stopped answering. The rest take over the work.")
    return health


def oldest_waiting_job() -> WaitingJob | None:
    """Of those that are due and that no worker holds. One whose worker was lost has waited since its lease ended."""
    now = timezone.now()
    waiting = Job.objects.filter(Q(lease_token="") | Q(lease_until__lt=now), not_before__lte=now)
    waiting = waiting.exclude(name=JOIN_RUN)  # an open invitation, which no run needs answered
    found = waiting.annotate(since=Coalesce("lease_until", "not_before")).order_by("since").first()
    return WaitingJob(found.name, int((now - found.since).total_seconds())) if found else None
