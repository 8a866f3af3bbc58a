from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from triage.core.redaction import Redactor
from triage.core.values import Json
from triage.models.projects import Project
from triage.models.sessions import Session, Triage
from triage.queries.lookup import one


def redactor_for(project: Project) -> Redactor:
    """Its key comes from the server's secret, so the database alone cannot confirm a guess at a stand-in."""
    return Redactor(salted_hmac("golden.redaction", project.slug, algorithm="sha256").digest())


def list_sessions(project: Project, *, flagged: bool | None = None) -> QuerySet[Session]:
    sessions = project.sessions.prefetch_related("flags").order_by("-id")
    return sessions if flagged is None else sessions.filter(flagged_at__isnull=not flagged)


def triage_queue(project: Project) -> QuerySet[Session]:
    waiting = project.sessions.filter(triage=Triage.OPEN).defer("body", "metadata")
    return waiting.prefetch_related("flags").order_by("-flagged_at", "-id")


def get_session(project: Project, pk: int) -> Session:
    return one(project.sessions.all(), "such session", pk=pk)


def session_by_key(project: Project, key: str) -> Session:
    """By the id that it came with, even if that id held personal data and was stored redacted."""
    found = project.sessions.filter(key=key).first()
    return found or one(project.sessions.all(), f'session "{key}"', key=redactor_for(project).text(key))


def example_results(project: Project, sample: int = 200) -> dict[str, Json]:
    """For each tool, its latest successful result in recent sessions."""
    results: dict[str, Json] = {}
    for session in project.sessions.order_by("-id")[:sample]:
        for call in session.transcript.calls:
            if call.failed is False:
                results.setdefault(call.tool, call.result)
    return results
