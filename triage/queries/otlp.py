import json
from collections.abc import Iterator
from datetime import datetime

from django.db.models import Q, QuerySet

from triage.formats.tracing.spans import Span
from triage.models.otlp import SpanBundle
from triage.models.projects import Project
from triage.models.sealing import unseal

_AT_ONCE = 250


def due_conversations(project: Project, now: datetime) -> list[list[SpanBundle]]:
    """Some of the conversations that have spans to store, each with all its bundles, oldest first."""
    bundles = project.span_bundles.all()
    traces = set(bundles.filter(due_at__lte=now).order_by("due_at").values_list("trace", flat=True)[:_AT_ONCE])
    named = bundles.filter(trace__in=traces).exclude(conversation="").values("conversation")
    traces |= set(bundles.filter(conversation__in=named).values_list("trace", flat=True))
    found = sorted(bundles.filter(trace__in=traces), key=lambda bundle: bundle.pk)
    # An inner agent may have a conversation of its own. The outer one's spans end, and so come, last.
    conversation_of = {bundle.trace: bundle.conversation for bundle in found if bundle.conversation}
    groups: dict[str, list[SpanBundle]] = {}
    for bundle in found:
        groups.setdefault(conversation_of.get(bundle.trace, bundle.trace), []).append(bundle)
    return [group for group in groups.values() if any(bundle.due_at and bundle.due_at <= now for bundle in group)]


def spans_in(bundles: list[SpanBundle]) -> Iterator[Span]:
    for bundle in bundles:
        yield from (Span(*fields) for fields in json.loads(unseal(bytes(bundle.sealed))))


def projects_with_work(now: datetime) -> QuerySet[SpanBundle, int]:
    late = SpanBundle.objects.filter(Q(expires_at__lte=now) | Q(due_at__lte=now))
    return late.values_list("project_id", flat=True).distinct()
