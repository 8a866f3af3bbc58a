"""Live spans: kept encrypted as they come, and stored as sessions by one worker a project."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.derived_text import rename_in_audit
from triage.actions.erasure import delete_sessions, keep_out
from triage.actions.jobs import Lease, enqueue, hold
from triage.actions.locks import lock
from triage.actions.sessions import store_sessions
from triage.actions.span_intake import production_only
from triage.core.redaction import RedactedSession, Redactor
from triage.core.traffic.continuation import continued, extent_of
from triage.formats.tracing.assembly import SCORE_KEYS, tells_of_an_agent
from triage.formats.tracing.conventions import error_of
from triage.formats.tracing.spans import Span
from triage.models.jobs import Job
from triage.models.otlp import SpanBundle
from triage.models.people import Member, Role
from triage.models.projects import Project
from triage.models.sealing import seal
from triage.models.sessions import Session, Triage
from triage.queries.erasure import erased_among
from triage.queries.otlp import projects_with_work
from triage.queries.sessions import redactor_for

#: How long a trace waits for its root span, which ends last. SDKs send a batch every five seconds.
ROOT_WAIT = timedelta(seconds=5)
#: A conversation's spans are deleted when it has been quiet for the first, or has gone on for the second.
KEPT_QUIET, KEPT_AT_MOST = timedelta(minutes=30), timedelta(hours=2)
#: Spans sealed under another secret key are tried again this often, and for this long.
_RETRY_UNREADABLE, _KEPT_UNREADABLE = timedelta(seconds=30), timedelta(days=7)

_JOB = "store_spans"
_TRACE, _CONVERSATION = F("trace"), F("conversation")


@dataclass
class Assembled:
    bundles: list[SpanBundle]
    #: None if the spans make no session, at least not yet.
    redacted: RedactedSession | None
    sources: list[str]


def receive_spans(*, by: Member, spans: Iterable[Span]) -> None:
    """The audit entry is written when they become sessions."""
    by.require(Role.AUTHOR)
    traces: dict[str, list[Span]] = {}
    for span in production_only(by.project, spans):
        traces.setdefault(span.trace_id, []).append(span)
    redactor, now = redactor_for(by.project), timezone.now()
    bundles = [_bundle(by, trace, redactor, now) for trace in traces.values() if any(map(_matters, trace))]
    with transaction.atomic():
        SpanBundle.objects.bulk_create(bundles, batch_size=500)
        for due_at in {bundle.due_at or now for bundle in bundles}:
            enqueue(_JOB, by.project.pk, lane=f"spans:{by.project.pk}", delay=due_at - now)


def _matters(span: Span) -> bool:
    """A service's other traffic is not kept at all. A root that failed is, since it may have ended an agent's trace."""
    if not span.parent_id and error_of(span) is not None:
        return True
    return tells_of_an_agent(span) or bool(span.conversation) or not span.attributes.keys().isdisjoint(SCORE_KEYS)


def _bundle(by: Member, spans: list[Span], redactor: Redactor, now: datetime) -> SpanBundle:
    outermost_first = sorted(spans, key=lambda span: span.start)
    conversation = next(filter(None, (span.conversation for span in outermost_first)), "")
    return SpanBundle(
        project_id=by.project_id,
        sent_by_id=by.user_id,
        trace=redactor.origin(spans[0].trace_id),
        conversation=conversation and redactor.origin(conversation),
        sealed=seal(json.dumps([span.to_json() for span in spans]).encode()),
        received_at=now,
        due_at=now + ROOT_WAIT if all(span.parent_id for span in spans) else now,
    )


def drop_erased(project: Project, conversations: list[list[SpanBundle]]) -> list[list[SpanBundle]]:
    """A late span must not bring back a session that was erased."""
    origins = {bundle.stored_as for bundles in conversations for bundle in bundles} - {""}
    if gone := origins - set(project.sessions.filter(origin__in=origins).values_list("origin", flat=True)):
        project.span_bundles.filter(stored_as__in=gone).delete()
    if traces := erased_among(project, {bundle.trace for bundles in conversations for bundle in bundles}):
        project.span_bundles.filter(trace__in=traces).delete()
    kept = []
    for bundles in conversations:
        kept.append([bundle for bundle in bundles if bundle.stored_as not in gone and bundle.trace not in traces])
    return kept


@transaction.atomic
def put_off_unreadable(lease: Lease, project: Project, bundles: list[SpanBundle]) -> None:
    """They were answered 200, so they wait for their key, out of the way of the spans that can be read."""
    hold(lease, progressed=True)
    now = timezone.now()
    waiting = project.span_bundles.filter(pk__in=[bundle.pk for bundle in bundles], due_at__isnull=False)
    waiting.update(is_unreadable=True, due_at=now + _RETRY_UNREADABLE)
    if count := waiting.filter(received_at__lt=now - _KEPT_UNREADABLE).delete()[0]:
        record(project, "spans.deleted_unread", "", count=count)


@transaction.atomic
def store_assembled(lease: Lease, project: Project, conversations: list[Assembled]) -> None:
    hold(lease, progressed=True)
    origins = [one.redacted.origin for one in conversations if one.redacted]
    stored = {row.origin: row for row in lock(project).sessions.filter(origin__in=origins).prefetch_related("flags")}
    conversations = _without_erased(project, conversations, erased_among(project, origins))
    by_sender: dict[int, list[RedactedSession]] = {}
    for one in conversations:
        if one.redacted:
            before = stored.get(one.redacted.origin)
            stored_as = {bundle.stored_as for bundle in one.bundles}
            gather_strays(project, stored_as, one.redacted, is_new=before is None)
            by_sender.setdefault(one.bundles[-1].sent_by_id, []).append(_whole(one, one.redacted, before))
    for user_id, sessions in by_sender.items():
        # The right to send was checked when the spans came, and they are not lost if it has gone since.
        store_sessions(by=Member(project=project, user_id=user_id, role=Role.AUTHOR), sessions=sessions)
    _mark_stored(project, conversations)


def _without_erased(project: Project, conversations: list[Assembled], erased: set[str]) -> list[Assembled]:
    """A new turn of an erased conversation goes too, with what was stored of it before a span said whose it was."""
    kept = []
    for one in conversations:
        if one.redacted and one.redacted.origin in erased:
            gather_strays(project, {bundle.stored_as for bundle in one.bundles}, one.redacted, is_new=False)
            keep_out(project, {bundle.trace for bundle in one.bundles})
            project.span_bundles.filter(pk__in=[bundle.pk for bundle in one.bundles]).delete()
        else:
            kept.append(one)
    return kept


def _mark_stored(project: Project, conversations: list[Assembled]) -> None:
    """A session's origin is nearly always in one of its bundle's own columns, so few updates serve for all."""
    alike: dict[tuple[datetime, str | F, str], list[int]] = {}
    for one in conversations:
        for bundle in one.bundles:
            expires_at = min(one.bundles[-1].received_at + KEPT_QUIET, one.bundles[0].received_at + KEPT_AT_MOST)
            columns = {bundle.trace: _TRACE, bundle.conversation: _CONVERSATION}
            stored_as = columns.get(bundle.stored_as, bundle.stored_as)
            alike.setdefault((expires_at, stored_as, json.dumps(bundle.earlier)), []).append(bundle.pk)
    for (expires_at, stored_as, earlier), ids in alike.items():
        bundles = project.span_bundles.filter(pk__in=ids)
        bundles.update(
            due_at=None, is_unreadable=False, expires_at=expires_at, stored_as=stored_as, earlier=json.loads(earlier)
        )


def gather_strays(project: Project, stored_as: set[str], redacted: RedactedSession, *, is_new: bool) -> None:
    """A trace is a session of its own until a span names its conversation. It then becomes that, or gives way."""
    if not (origins := stored_as - {"", redacted.origin}):
        return
    strays, key = list(project.sessions.filter(origin__in=origins).values_list("pk", flat=True)), redacted.session.id
    if strays and is_new and not project.sessions.filter(key=key).exists():
        stray = project.sessions.only("project", "key").get(pk=strays.pop())
        rename_in_audit(project, {stray.key: key})
        project.sessions.filter(pk=stray.pk).update(origin=redacted.origin, key=key)
    untouched = project.sessions.filter(pk__in=strays, cases=None, triage__in=(Triage.UNFLAGGED, Triage.OPEN))
    ids = list(untouched.exclude(flags__flagged_by__isnull=False).values_list("pk", flat=True))
    delete_sessions(project, ids)


def _whole(one: Assembled, later: RedactedSession, before: Session | None) -> RedactedSession:
    """What the session held before these bundles, and what they add."""
    noted = [bundle.earlier for bundle in one.bundles if bundle.stored_as == later.origin]
    earlier = noted[0] if noted else before and extent_of(before.to_core())
    for bundle in one.bundles:
        bundle.stored_as, bundle.earlier = later.origin, earlier
    if not (before and earlier):
        return later
    replaced = {made.stand_in: made for made in (*before.replaced, *later.replaced)}
    session = continued(before.to_core(), earlier, later.session, one.sources)
    return replace(later, session=session, replaced=tuple(replaced.values()))


def delete_expired(project: Project) -> None:
    """Only the worker that stores the project's spans may, or it could store half a conversation over the whole."""
    project.span_bundles.filter(expires_at__lte=timezone.now()).delete()


@transaction.atomic
def wake_for_spans() -> None:
    """For spans that have expired, and any that a failed job left behind."""
    waiting = Job.objects.filter(name=_JOB).values("subject")
    for project_id in projects_with_work(timezone.now()).exclude(project_id__in=waiting):
        enqueue(_JOB, project_id, lane=f"spans:{project_id}")
