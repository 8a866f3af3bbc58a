"""Pulling sessions from Langfuse or LangSmith. Safe to repeat: a conversation that has not changed is a duplicate."""

import logging
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from django.utils import timezone

from triage.actions.jobs import Lease
from triage.actions.pulls import Arrival, Pulled, SourceChanged, end_pull, note_positions, queue_pulls, store_pulled
from triage.clients.langfuse import Langfuse, langfuse_api
from triage.clients.langsmith import LangSmith, langsmith_api
from triage.clients.tracing_service import MOST_TRACES, Changes, Conversation, TracingService
from triage.clients.web_api import ApiFailed
from triage.core.errors import InvalidInput
from triage.core.redaction import Redactor
from triage.core.text import shorten
from triage.core.traffic.score_rules import ScoreRule
from triage.formats.tracing.pulled import read_pulled
from triage.jobs.leases import check_stopping
from triage.jobs.registry import every, job
from triage.models.connections import API_KEY
from triage.models.pulls import TraceSource
from triage.queries.sessions import redactor_for

logger = logging.getLogger(__name__)

_SERVICES = {"langfuse": (langfuse_api, Langfuse), "langsmith": (langsmith_api, LangSmith)}
_SESSIONS_A_SAVE = 50
_TOO_LONG = f"its conversation has over {MOST_TRACES} traces. Give each one a session or thread id of its own"

every(15)(queue_pulls)


def _give_up(lease: Lease, cause: str) -> None:
    if source := TraceSource.objects.filter(pk=lease.subject).first():
        with suppress(SourceChanged):
            end_pull(lease, source, redactor_for(source.project).text(cause))


@job(give_up=_give_up, attempts=3)
def pull_sessions(lease: Lease) -> None:
    if (source := TraceSource.objects.filter(pk=lease.subject).first()) is None:
        return
    source.counts = {}
    with suppress(SourceChanged), _service_of(source) as service:
        try:
            _catch_up(lease, source, service)
        except ApiFailed as failure:
            # The service's words may repeat an id that it was asked about.
            problem = redactor_for(source.project).text(service.explain(failure))
            end_pull(lease, source, problem, (failure.wait or 0) if failure.may_pass else None)
        else:
            end_pull(lease, source)


@contextmanager
def _service_of(source: TraceSource) -> Iterator[TracingService]:
    connect, kind = _SERVICES[source.settings.service]
    with connect(source.url, source.settings, source.open_secrets()[API_KEY]) as api:
        yield kind(api, source.settings, _pause)


def _pause(seconds: float) -> None:
    """A worker that is shutting down does not wait it out."""
    until = time.monotonic() + seconds
    check_stopping()
    while (left := until - time.monotonic()) > 0:
        time.sleep(min(left, 0.5))
        check_stopping()


def _catch_up(lease: Lease, source: TraceSource, service: TracingService) -> None:
    """Page by page, noting the place after each."""
    positions, now = source.open_positions(), timezone.now()
    for number, left_at in enumerate(positions):
        position = left_at.resumed()
        while stretch := position.stretch(now):
            try:
                changes = service.changes(position.watched, *stretch, position.cursor)
            except ApiFailed as failure:
                if position.cursor and failure.answered in (400, 410, 422):  # it has expired: start the stretch again
                    positions[number] = replace(position, cursor=None)
                    note_positions(lease, source, positions)
                raise
            _store(lease, source, service, changes)
            position = positions[number] = position.after_page(stretch[1], changes.cursor)
            note_positions(lease, source, positions)


def _store(lease: Lease, source: TraceSource, service: TracingService, changes: Changes) -> None:
    redactor, pulled = redactor_for(source.project), Pulled()
    for conversation in service.conversations(changes):
        _read(conversation, source, redactor, pulled)
        if len(pulled.sessions) >= _SESSIONS_A_SAVE:
            store_pulled(lease, source, pulled)
            pulled = Pulled()
    if pulled != Pulled():
        store_pulled(lease, source, pulled)


def _read(conversation: Conversation, source: TraceSource, redactor: Redactor, pulled: Pulled) -> None:
    """Add one conversation to `pulled`. One that cannot be read must not hold up the rest."""
    try:
        if arrival := _arrival(conversation, source, redactor):
            pulled.sessions.append(arrival)
        else:
            pulled.without_an_agent += 1
        return
    except InvalidInput as error:
        cause = str(error)
    except Exception as error:  # its text may quote the conversation, so is not logged
        place = "".join(traceback.format_tb(error.__traceback__))
        logger.error("A pulled trace could not be read: %s\n%s", type(error).__name__, place)
        cause = "Golden failed on it. The workers' log says where"
    # A trace's id is random, whereas a conversation's may be a person's name.
    pulled.unreadable.append(shorten(f"Trace {conversation.trace_id}: {redactor.text(cause)}", 300))


def _arrival(conversation: Conversation, source: TraceSource, redactor: Redactor) -> Arrival | None:
    if conversation.records is None:
        raise InvalidInput(_TOO_LONG)
    rules = [ScoreRule.read(line) for line in source.settings.flag_when]
    found = read_pulled(source.settings.service, conversation.records, rules)
    if found is None:
        return None
    trace_origins = set(map(redactor.origin, found.session.metadata["trace_ids"]))
    return Arrival(redactor.session(found.session), found.sources, trace_origins)
