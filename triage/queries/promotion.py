"""Drafts of cases from a stored session, with what the project knows of its tools."""

from triage.core.drafting.from_session import Mistake, PromotedCase, draft_case, draft_happy_path
from triage.core.drafting.recorded_fixtures import UNSEEN_RESULT
from triage.core.values import Json
from triage.models.first_set import Intent
from triage.models.projects import Project
from triage.models.sessions import Session
from triage.queries.rounds import open_entry
from triage.queries.sessions import example_results
from triage.queries.tools import project_catalogue


def tool_defaults(project: Project) -> dict[str, Json]:
    """A result for every tool that a correct agent might call."""
    return dict.fromkeys(project_catalogue(project), UNSEEN_RESULT) | example_results(project)


def draft_from(session: Session, mistake: Mistake, cut: int | None = None) -> PromotedCase:
    return _with_intent(draft_case(session.to_core(), mistake, tool_defaults(session.project), cut), session)


def happy_path_from(session: Session) -> PromotedCase:
    project = session.project
    return _with_intent(
        draft_happy_path(session.to_core(), project_catalogue(project), tool_defaults(project)), session
    )


def _with_intent(draft: PromotedCase, session: Session) -> PromotedCase:
    intent = Intent.objects.filter(placements__session=session).first()
    return PromotedCase(draft.case.replace(intent=intent.name), draft.cut, draft.replayed) if intent else draft


def likely_mode(session: Session) -> str:
    """The name of the failure mode that it was filed under, or that its group looks like."""
    if sighting := session.sightings.select_related("mode").order_by("-id").first():
        return sighting.mode.name
    entry = open_entry(session)
    return entry.group.like_mode.name if entry and entry.group.like_mode else ""


def undecided_beside(session: Session) -> int:
    """How many more sessions a decision on this one's group would cover."""
    entry = open_entry(session)
    return entry.group.entries.filter(decision=None).count() - 1 if entry and entry.decision is None else 0
