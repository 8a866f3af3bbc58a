"""Connecting Langfuse or LangSmith, and storing what a worker pulls from it together with how far it has come."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.jobs import Lease, enqueue, hold
from triage.actions.locks import lock
from triage.actions.otlp import gather_strays
from triage.actions.sessions import store_sessions
from triage.core.connections.allowed_urls import check_address
from triage.core.connections.pulls import USUAL_URLS, Position, PullSettings, first_positions
from triage.core.errors import InvalidInput, Refusal
from triage.core.redaction import RedactedSession
from triage.core.traffic.continuation import continued, extent_of
from triage.core.transcript import Usage
from triage.models.connections import API_KEY
from triage.models.people import Member, Role
from triage.models.projects import Project
from triage.models.pulls import TraceSource
from triage.models.sessions import Session
from triage.queries.erasure import erased_among
from triage.queries.pulls import PULL_JOB, is_pulling, is_waiting, required_source, source_of

#: After a failure that may pass, the first wait. It doubles each time, up to the schedule's own.
_FIRST_WAIT = timedelta(minutes=1)
#: No service's Retry-After keeps a pull away for longer.
_LONGEST_WAIT = timedelta(days=1)
_MOST_LEFT_OUT = 5


class SourceChanged(Exception):
    """An admin changed or removed it during the pull, which must stop."""


class Arrival(NamedTuple):
    redacted: RedactedSession
    #: The trace of each of its messages.
    sources: list[str]
    #: The origin that each of its traces would have as a session by itself.
    trace_origins: set[str]


@dataclass
class Pulled:
    """Some conversations, redacted."""

    sessions: list[Arrival] = field(default_factory=list)
    #: The cause for each that could not be read.
    unreadable: list[str] = field(default_factory=list)
    without_an_agent: int = 0


@transaction.atomic
def save_source(*, by: Member, url: str, settings: PullSettings, key: str | None = None) -> TraceSource:
    """A `key` of None keeps the stored one. The first pull starts at once, which shows whether it all works."""
    by.require(Role.ADMIN)
    url = url.strip().rstrip("/") or USUAL_URLS[settings.service]
    check_address(url)
    old = source_of(lock(by.project))
    is_same_place = old is not None and (old.url, old.settings.service) == (url, settings.service)
    is_same_pull = old is not None and is_same_place and old.settings.selection == settings.selection
    if key is None and not is_same_place:
        raise InvalidInput("Enter the secret key. A stored one is never sent to another address or service.")
    source = old or TraceSource(project=by.project)
    source.url, source.options, source.settings, source.saved_by = url, settings.to_json(), settings, by.user
    if key is not None:
        source.keep_secrets({API_KEY: _checked_key(key)})
    if not (is_same_pull and _can_resume(source)):
        _rewind(source)
    source.revision += 1
    source.problem, source.failures = "", 0
    source.next_at = None if settings.paused else timezone.now()
    source.save()
    if not settings.paused and not is_waiting(source):
        _enqueue(source)
    record(by, "pull.set", url, service=settings.service, paused=settings.paused, key_changed=key is not None)
    return source


def _checked_key(key: str) -> str:
    key = key.strip()
    if not (key and key.isascii() and key.isprintable()):
        raise InvalidInput("The secret key is empty, or holds a character that no key has. Copy it again.")
    return key


def _can_resume(source: TraceSource) -> bool:
    """Not after a restore under another secret key."""
    try:
        source.open_positions()
    except Refusal:
        return False
    return True


def _rewind(source: TraceSource) -> None:
    source.keep_positions(first_positions(timezone.now(), source.settings.days_back))
    source.left_out = []


def _enqueue(source: TraceSource) -> None:
    enqueue(PULL_JOB, source.pk, lane=f"pull:{source.project_id}")


@transaction.atomic
def remove_source(*, by: Member) -> None:
    by.require(Role.ADMIN)
    if source := source_of(lock(by.project)):
        record(by, "pull.removed", source.url)
        source.delete()


@transaction.atomic
def pull_now(*, by: Member, from_start: bool = False) -> TraceSource:
    """Even while paused. `from_start` reads the last `days_back` days again."""
    by.require(Role.ADMIN)
    source = required_source(lock(by.project))
    if from_start:
        _rewind(source)
        source.revision += 1
        source.save()
    if from_start or not is_pulling(source):
        _enqueue(source)
        record(by, "pull.asked", source.url, from_start=from_start)
    return source


@transaction.atomic
def queue_pulls() -> None:
    for source in TraceSource.objects.filter(next_at__lte=timezone.now()):
        if not is_pulling(source):
            _enqueue(source)


def _still_current(source: TraceSource) -> Project:
    """Its project, locked, so that no admin's change can come between this and the save."""
    project = lock(source.project)
    if not TraceSource.objects.filter(pk=source.pk, revision=source.revision).exists():
        raise SourceChanged
    return project


@transaction.atomic
def store_pulled(lease: Lease, source: TraceSource, pulled: Pulled) -> None:
    hold(lease)
    project = _still_current(source)
    origins = [arrival.redacted.origin for arrival in pulled.sessions]
    stored = {row.origin: row for row in project.sessions.filter(origin__in=origins).prefetch_related("flags")}
    erased = erased_among(project, origins)
    sessions = []
    for redacted, sources, trace_origins in pulled.sessions:
        before = stored.get(redacted.origin)
        gather_strays(project, trace_origins, redacted, is_new=before is None and redacted.origin not in erased)
        sessions.append(_with_expired(redacted, sources, before))
    # An admin gave the right when connecting it, and the pull goes on if that person leaves.
    by = Member(project=project, user_id=source.saved_by_id, role=Role.AUTHOR)
    intake = store_sessions(by=by, sessions=sessions)
    counts: Counter[str] = Counter(source.counts)
    counts.update(created=intake.created, updated=intake.updated, duplicates=intake.duplicates, erased=intake.erased)
    counts.update(unreadable=len(pulled.unreadable), without_an_agent=pulled.without_an_agent)
    source.counts = dict(counts)
    source.left_out = list(dict.fromkeys(pulled.unreadable + source.left_out))[:_MOST_LEFT_OUT]
    source.save()


def _with_expired(arrival: RedactedSession, sources: list[str], row: Session | None) -> RedactedSession:
    """A service deletes old traces. A session that goes on after that keeps the turns which only Golden still has."""
    if row is None:
        return arrival
    before = row.to_core()
    extent = extent_of(before)
    had, has = set(extent["trace_ids"]), set(arrival.session.metadata.get("trace_ids", []))
    if had <= has:
        return arrival
    session = continued(before, extent, arrival.session, sources)
    if had & has and has - had:  # the two sums share some traces, so they cannot be added
        session = replace(session, transcript=replace(session.transcript, usage=Usage()))
    replaced = {made.stand_in: made for made in (*row.replaced, *arrival.replaced)}
    return replace(arrival, session=session, replaced=tuple(replaced.values()))


@transaction.atomic
def note_positions(lease: Lease, source: TraceSource, positions: Sequence[Position]) -> None:
    """Call it only once all that they pass over is stored."""
    hold(lease, progressed=True)
    _still_current(source)
    source.keep_positions(positions)
    source.save()


@transaction.atomic
def end_pull(lease: Lease, source: TraceSource, problem: str = "", wait: float | None = None) -> None:
    """`wait` is given for a problem that may pass: the seconds that the service asked for, or 0."""
    hold(lease)
    _still_current(source)
    source.problem, source.finished_at = problem, timezone.now()
    source.failures = source.failures + 1 if problem else 0
    delay = timedelta(minutes=source.settings.every_minutes)
    if wait is not None:
        delay = min(delay, _FIRST_WAIT * 2 ** min(source.failures - 1, 10))
        delay = max(delay, timedelta(seconds=min(wait, _LONGEST_WAIT.total_seconds())))
    source.next_at = None if source.settings.paused else source.finished_at + delay
    source.save()
