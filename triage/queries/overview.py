"""The state of a project at a glance."""

from dataclasses import dataclass

from triage.models.cases import State
from triage.models.people import Member
from triage.models.projects import Project
from triage.models.runs import ACTIVE
from triage.models.sessions import Triage
from triage.queries.cases import CaseFilter, count_by_state
from triage.queries.reviews import waiting_for

#: Every page counts the sessions that wait for triage, so the count stops here.
_MOST_COUNTED = 1000


@dataclass(frozen=True)
class Waiting:
    triage: int
    reviews: int
    runs: int


def waiting_counts(member: Member) -> Waiting:
    project = member.project
    return Waiting(
        triage=project.sessions.filter(triage=Triage.OPEN)[:_MOST_COUNTED].count(),
        reviews=waiting_for(member).count(),
        runs=project.runs.filter(status__in=ACTIVE).count(),
    )


def cases_by_state(project: Project) -> list[tuple[str, int]]:
    counts = dict(count_by_state(project, CaseFilter()))
    shown = (State.APPROVED, State.IN_REVIEW, State.DISPUTED, State.DRAFT, State.RETIRED)
    return [(state.value, counts[state]) for state in shown if state in counts]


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
