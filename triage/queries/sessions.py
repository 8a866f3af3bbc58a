from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time

from django.db.models import Case as SqlCase
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce
from django.http import Http404
from django.utils.crypto import salted_hmac

from triage.core.redaction import Redactor, Rules
from triage.core.traffic.search_words import facet, words_in
from triage.models.cases import Case, State
from triage.models.projects import Project
from triage.models.search import count_with, has_words
from triage.models.sessions import Flag, Session
from triage.queries.lookup import one
from triage.queries.redaction import redaction_settings

#: What a list of sessions does not show.
LONG_FIELDS = ("body", "metadata", "stand_ins")
LONG_FIELDS_JOINED = tuple(f"session__{name}" for name in LONG_FIELDS)
MAX_SEARCH_WORDS = 30


@dataclass(frozen=True)
class SessionFilter:
    """A session must meet all that are given. Days are in UTC, and both ends count."""

    q: str = ""
    tool: str = ""
    flag: str = ""
    status: str = ""
    agent_version: str = ""
    since: date | None = None
    until: date | None = None


def redactor_for(project: Project, rules: Rules | None = None) -> Redactor:
    """Its key comes from the server's secret, so the database alone cannot confirm a guess at a stand-in."""
    if rules is None:
        saved = redaction_settings(project)
        rules = Rules(saved.patterns, saved.exceptions)
    return Redactor(salted_hmac("golden.redaction", project.slug, algorithm="sha256").digest(), rules)


def list_sessions(
    project: Project, *, flagged: bool | None = None, filters: SessionFilter | None = None
) -> QuerySet[Session]:
    sessions = project.sessions.prefetch_related("flags").order_by("-id")
    if flagged is not None:
        sessions = sessions.filter(flagged_at__isnull=not flagged)
    return sessions.filter(_indexed(filters), _flagged_as(filters.flag), _dated(filters)) if filters else sessions


def search_sessions(project: Project, filters: SessionFilter, *, flagged: bool | None = None) -> QuerySet[Session]:
    """`list_sessions` for a person's search: the session with that very id comes first, if it meets the filters."""
    found = list_sessions(project, flagged=flagged, filters=filters)
    if (named := _named_by(project, filters)) is None:
        return found
    # An id that was redacted, or that has no letter or digit, is not found by its words.
    if not found.filter(pk=named).exists():
        found |= list_sessions(project, flagged=flagged, filters=replace(filters, q="")).filter(pk=named)
    return found.order_by(SqlCase(When(pk=named, then=0), default=1), "-id")


def _named_by(project: Project, filters: SessionFilter) -> int | None:
    named = find_session(project, filters.q.strip()) if filters.q.strip() else None
    return named.pk if named else None


def count_found(project: Project, filters: SessionFilter) -> int | None:
    """The length of `search_sessions`, where that is quicker to tell than by counting its rows."""
    whole, starts = _terms(filters)
    if filters.flag or filters.since or filters.until or not words_in(filters.q) or _named_by(project, filters):
        return None
    return count_with(project.pk, whole, starts)


def _terms(filters: SessionFilter) -> tuple[list[str], list[str]]:
    """Whole words, and starts. A word finds longer ones too, as "refund" does "refunded". A number finds itself."""
    words = words_in(filters.q)[:MAX_SEARCH_WORDS]
    starts = [word for word in words if len(word) > 2 and word.isalpha()]
    exact = {"tool": filters.tool, "status": filters.status, "agent_version": filters.agent_version}
    return [word for word in words if word not in starts] + [facet(*one) for one in exact.items() if one[1]], starts


def _indexed(filters: SessionFilter) -> Q:
    if filters.q.strip() and not words_in(filters.q):
        return Q(pk__in=[])
    whole, starts = _terms(filters)
    return has_words(whole, starts) if whole or starts else Q()


def _flagged_as(reason: str) -> Q:
    flags = Flag.objects.filter(session=OuterRef("pk"), reason=reason)
    return Q(Exists(flags), flagged_at__isnull=False) if reason else Q()


def _dated(filters: SessionFilter) -> Q:
    """By when it started, or else by when it arrived."""
    if not (filters.since or filters.until):
        return Q()
    first, last = filters.since or date(1900, 1, 1), filters.until or date(9000, 1, 1)
    span = datetime.combine(first, time.min, UTC), datetime.combine(last, time.max, UTC)
    return Q(started_at__range=span) | Q(started_at=None, received_at__range=span)


def filter_choices(project: Project, sample: int = 2000) -> dict[str, list[str]]:
    """The tools, statuses and agent versions of recent sessions."""
    oldest = Coalesce(Subquery(project.sessions.order_by("-id").values("id")[sample - 1 : sample]), 0)
    rows = list(project.sessions.filter(id__gte=oldest).values_list("tools", "status", "agent_version").distinct())
    seen = {
        "tool": {tool for row in rows for tool in row[0]},
        "status": {row[1] for row in rows},
        "agent_version": {row[2] for row in rows},
    }
    return {name: sorted(values - {""})[:200] for name, values in seen.items()}


def get_session(project: Project, pk: int) -> Session:
    return one(project.sessions.all(), "such session", pk=pk)


def find_session(project: Project, key: str) -> Session | None:
    """By the id that it came with, even if that id held personal data and was stored redacted."""
    origin = redactor_for(project, Rules()).origin(key)
    return project.sessions.filter(key=key).first() or project.sessions.filter(origin=origin).first()


def session_by_key(project: Project, key: str) -> Session:
    if found := find_session(project, key):
        return found
    raise Http404(f'There is no session "{key}".')


def cases_made() -> QuerySet[Case]:
    """The cases by which their sessions count as promoted. A retired one does count; a withdrawn one does not."""
    return Case.objects.exclude(state=State.WITHDRAWN).defer("search_text").order_by("id")


def has_case() -> Exists:
    """A filter on sessions."""
    return Exists(cases_made().filter(source=OuterRef("pk")))
