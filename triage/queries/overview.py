"""The state of a project at a glance."""

from dataclasses import dataclass

from django.utils import timezone

from triage.models.cases import Case, State
from triage.models.people import Member
from triage.models.projects import Project
from triage.models.reviews import Proposal
from triage.models.runs import ACTIVE
from triage.models.sessions import Triage
from triage.queries.cases import CaseFilter, cases_in_force, count_by_state
from triage.queries.reviews import count_open_disputes, waiting_for

#: Every page counts the sessions that wait for triage, so the count stops here.
_MOST_COUNTED = 1000
_NAMED = 3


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


@dataclass(frozen=True)
class OwnWork:
    """What waits for one person, beyond `Waiting`. Each list holds only the first few."""

    reviews: list[Proposal]
    #: Those that this person may see, if they can do anything about one.
    disputes: int
    drafts: list[Case]
    draft_count: int
    #: The one that ends soonest comes first.
    known_failures: list[Case]
    known_failure_count: int

    @property
    def is_empty(self) -> bool:
        return not (self.reviews or self.disputes or self.drafts or self.known_failures)


def own_work(member: Member) -> OwnWork:
    project, user = member.project, member.user
    drafts = project.cases.filter(state=State.DRAFT, latest__last_editor=user).order_by("-updated_at")
    marked = cases_in_force(project).filter(mark__owner=user, mark__until__gte=timezone.now().date())
    first_drafts, first_marked = list(drafts[:_NAMED]), list(marked.order_by("mark__until", "id")[:_NAMED])
    return OwnWork(
        reviews=list(waiting_for(member).prefetch_related("case")[:_NAMED]),
        disputes=count_open_disputes(member)[0] if member.can_write else 0,
        drafts=first_drafts,
        draft_count=drafts.count() if first_drafts else 0,
        known_failures=first_marked,
        known_failure_count=marked.count() if first_marked else 0,
    )


def cases_by_state(project: Project, seen_by: Member | None = None) -> list[tuple[str, int]]:
    counts = dict(count_by_state(project, CaseFilter(), seen_by))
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
