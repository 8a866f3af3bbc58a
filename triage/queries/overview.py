"""The state of a project at a glance."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from triage.models.cases import State
from triage.models.people import Member, Role, User
from triage.models.projects import Project
from triage.models.reviews import Proposal
from triage.models.runs import ACTIVE, Purpose, Run, RunStatus
from triage.models.sessions import Triage
from triage.queries.cases import CaseFilter, count_by_state
from triage.queries.reviews import waiting_for


@dataclass(frozen=True)
class Waiting:
    triage: int
    reviews: int
    runs: int


def waiting_counts(member: Member) -> Waiting:
    query, params = _waiting_query(member.project_id, member.project.team_size, member.user_id, member.can_review)
    with connection.cursor() as cursor:
        cursor.execute(query, params)
        return Waiting(*cursor.fetchone())


@lru_cache(maxsize=1000)
def _waiting_query(project_id: int, team_size: str, user_id: int, can_review: bool) -> tuple[str, list[Any]]:
    """Every page asks this, and writing the SQL takes longer than answering it."""
    project = Project(pk=project_id, team_size=team_size)
    reviewer = Member(project=project, user=User(pk=user_id), role=Role.REVIEWER)
    counted: list[QuerySet[Any]] = [
        project.sessions.filter(triage=Triage.OPEN)[:1000],
        waiting_for(reviewer).order_by() if can_review else Proposal.objects.filter(pk=0),
        project.runs.filter(status__in=ACTIVE),
    ]
    parts = [rows.values("pk").query.sql_with_params() for rows in counted]
    counts = ", ".join(f"(SELECT COUNT(*) FROM ({sql}) counted)" for sql, _ in parts)
    return f"SELECT {counts}", [param for _, params in parts for param in params]


def cases_by_state(project: Project) -> list[tuple[str, int]]:
    counts = dict(count_by_state(project, CaseFilter()))
    shown = (State.APPROVED, State.IN_REVIEW, State.DISPUTED, State.DRAFT, State.RETIRED)
    return [(state.value, counts[state]) for state in shown if state in counts]


def latest_gate(project: Project) -> Run | None:
    """The last finished run of the approved set on the current agent. A trial of a few cases is not that."""
    runs = project.runs.filter(status=RunStatus.FINISHED, purpose=Purpose.REGULAR, agent__is_current=True)
    return runs.filter(whole_set=True).order_by("-id").first()


def first_steps(project: Project) -> dict[str, bool]:
    """The way from an empty project to its first green run, and which steps are done."""
    if project.runs.filter(gate="green", whole_set=True).exists():
        return dict.fromkeys(("agent", "sessions", "case", "approved", "green"), True)
    return {
        "agent": project.agents.filter(stands_for_ci=False).exists(),
        "sessions": project.sessions.exists(),
        "case": project.cases.exists(),
        "approved": project.cases.filter(in_force__isnull=False).exists(),
        "green": False,
    }
