"""Drafts of cases from a stored session, with what the project knows of its tools and from its other sessions."""

from collections.abc import Sequence

from triage.core.cases.fixtures import PLAIN_SUCCESS
from triage.core.cases.samples import sample_call
from triage.core.cases.tool_kinds import constant_answers, with_kinds
from triage.core.drafting.borrowing import ids_mentioned
from triage.core.drafting.from_session import Mistake, PromotedCase, draft_case, draft_happy_path
from triage.core.drafting.stand_ins import with_stand_ins
from triage.core.errors import InvalidInput
from triage.core.quality.impossible_args import misfits
from triage.core.session import SessionData
from triage.core.transcript import Call, Message, Transcript
from triage.core.values import Json
from triage.models.cases import Case
from triage.models.first_set import Intent
from triage.models.projects import Project
from triage.models.sessions import Session
from triage.queries.rounds import open_entry
from triage.queries.sessions import SessionFilter, cases_made, list_sessions, redactor_for
from triage.queries.tools import project_catalogue

#: How many sessions a draft may borrow from: the newest, and for each of its ids the newest that hold it.
_RECENT, _IDS, _FOR_EACH_ID = 200, 10, 10


def sessions_to_borrow_from(project: Project, conversation: Transcript) -> list[SessionData]:
    """Those that hold one of the conversation's ids, then the newest."""
    ids: list[int] = []
    for mentioned in ids_mentioned(conversation, _IDS):
        holding = list_sessions(project, filters=SessionFilter(q=mentioned)).filter(call_count__gt=0)
        ids += holding.prefetch_related(None).values_list("pk", flat=True)[:_FOR_EACH_ID]
    ids += project.sessions.filter(call_count__gt=0).order_by("-id").values_list("pk", flat=True)[:_RECENT]
    rows = project.sessions.only("project", "key", "body").in_bulk(set(ids))
    return [SessionData(rows[pk].key, rows[pk].transcript) for pk in dict.fromkeys(ids) if pk in rows]


def tool_defaults(project: Project) -> dict[str, Json]:
    """A result for each tool that can answer any call without lying: never a look-up."""
    recent = [session.transcript for session in sessions_to_borrow_from(project, Transcript())]
    tools = with_kinds(project_catalogue(project), recent)
    return {name: PLAIN_SUCCESS for name, tool in tools.items() if tool.writes} | constant_answers(tools, recent)


def draft_from(session: Session, mistake: Mistake, cut: int | None = None) -> PromotedCase:
    project = session.project
    catalogue = project_catalogue(project)
    redactor = redactor_for(project)
    wanted = [sample_call(pattern) for pattern in mistake.right_calls]
    wanted += [Call(call.tool, redactor.value(call.args)) for call in wanted]
    others = sessions_to_borrow_from(project, _with_calls(session, wanted))
    transcripts = [other.transcript for other in others]
    mistake = with_stand_ins(mistake, session.transcript, transcripts, session.replaced, redactor)
    for pattern in mistake.right_calls:
        faults = list(misfits(pattern, catalogue[pattern.tool])) if pattern.tool in catalogue else []
        if faults:
            raise InvalidInput(*(f"No agent could make the call that it should have: {fault}." for fault in faults))
    return _with_intent(draft_case(session.to_core(), mistake, {}, cut, catalogue=catalogue, others=others), session)


def _with_calls(session: Session, calls: Sequence[Call]) -> Transcript:
    return Transcript((*session.transcript.messages, Message("assistant", calls=tuple(calls))))


def happy_path_from(session: Session) -> PromotedCase:
    project = session.project
    others = sessions_to_borrow_from(project, session.transcript)
    return _with_intent(draft_happy_path(session.to_core(), project_catalogue(project), {}, others=others), session)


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


def cases_from(session: Session) -> list[Case]:
    return list(cases_made().filter(source=session).select_related("owner"))
