from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django_htmx.http import trigger_client_event

from triage.actions.promotion import NOT_CAUGHT, already_a_case, dismiss_session, promote_happy_path, promote_session
from triage.core.drafting.mistakes import Mistake
from triage.core.errors import Conflict, InvalidInput
from triage.core.likely_steps.ranking import LikelyStep
from triage.core.quality.proof import Background, prove
from triage.core.text import shorten
from triage.core.values import digest
from triage.forms.base import cleaned
from triage.forms.mistakes import MistakeQuestions
from triage.forms.promotion import CardForm, FailureCardForm, SecondCaseForm
from triage.models.cases import Case
from triage.models.people import Role
from triage.models.sessions import Session
from triage.queries.failure_modes import modes_by_name
from triage.queries.judge import judge_of
from triage.queries.likely_steps import likely_steps_of
from triage.queries.promotion import cases_from, draft_from, happy_path_from, likely_mode, undecided_beside
from triage.queries.sessions import get_session
from triage.queries.step_suggestions import suggestion_for
from triage.queries.tool_kinds import count_unconfirmed, tools_to_pick_from
from triage.queries.tools import project_catalogue
from triage.views.base import BOTH, POST, Request, done, route
from triage.views.errors import refusal_page

_DRAFTED = "The draft is ready. Read it through, then submit it for review."


def _questions(request: Request, session: Session) -> MistakeQuestions:
    return MistakeQuestions(request.POST, session.transcript.messages, tools_to_pick_from(session))


def _opening_mistake(request: Request, steps: list[LikelyStep]) -> Mistake | None:
    """That of the mark which the address names, or else of a broken rule. Any other mark is only a guess."""
    asked = [step for step in steps if step.mistake.step == request.GET.get("step")]
    broken = [step for step in steps if step.breaks_a_rule]
    return next((step.mistake for step in asked + broken), None)


def _answered(session: Session, mistake: Mistake) -> MistakeQuestions | None:
    """None for a step that no case can start from, as one before the user has spoken."""
    try:
        return MistakeQuestions.answered_with(mistake, session.transcript.messages, tools_to_pick_from(session))
    except InvalidInput:
        return None


def _promote(request: Request, session: Session) -> HttpResponse:
    questions, card = _questions(request, session), cleaned(FailureCardForm(request.POST))
    if questions.needs_drawing:
        raise InvalidInput("The questions above have just changed. Read them through, then draft the case.")
    card["failure_mode"] = card["failure_mode"] or card["title"]
    return _draft(request, session, partial(promote_session, mistake=questions.mistake(), cut=questions.cut, **card))


def _draft(request: Request, session: Session, promote: Callable[..., Case]) -> HttpResponse:
    try:
        case = promote(by=request.member, session=session, beside=SecondCaseForm(request.POST).newest_known())
    except Conflict as conflict:
        # The page then fetches the case that is in the way, with the tick that goes on.
        return trigger_client_event(refusal_page(request, conflict.status, str(conflict)), "promotion-refused")
    others = [already_a_case(other) for other in cases_from(session) if other != case]
    return done(request, case.get_absolute_url(), " ".join([_DRAFTED, *others[:1]]))


def _shared(request: Request, session: Session) -> dict[str, Any]:
    """What teammates can change while the form is open, and a digest of it."""
    cases, modes = cases_from(session), list(modes_by_name(request.project))
    seen = digest([[case.pk for case in cases], [mode.name for mode in modes]])
    return {"session": session, "cases": cases, "modes": modes, "seen": seen}


def session_promotion_changes(request: Request, pk: int) -> HttpResponse:
    """Asked for every few seconds."""
    context = _shared(request, get_session(request.project, pk))
    if context["seen"] == request.GET.get("seen"):
        return HttpResponse(status=204)
    return render(request, "promotion/_changes.html", context)


def session_promote(request: Request, pk: int) -> HttpResponse:
    session = get_session(request.project, pk)
    if request.method == "POST":
        return _promote(request, session)
    steps, suggestion = likely_steps_of(session), suggestion_for(session)
    proposed = suggestion.proposed if suggestion and "suggested" in request.GET else None
    mistake = proposed.mistake if proposed else _opening_mistake(request, steps)
    card = {"failure_mode": likely_mode(session), "title": proposed.title if proposed else ""}
    context = _shared(request, session) | {
        "steps": steps,
        "questions": _answered(session, mistake) if mistake else None,
        "has_judge": judge_of(request.project) is not None,
        "suggestion": suggestion,
        "proposed": proposed,
        "form": FailureCardForm(initial=card),
        "others": undecided_beside(session),
        "unconfirmed_tools": count_unconfirmed(request.project),
    }
    return render(request, "promotion/promote.html", context)


def session_preview(request: Request, pk: int) -> HttpResponse:
    """The card as it stands, with its proof. The questions are drawn again only when they have changed."""
    session = get_session(request.project, pk)
    context: dict[str, Any] = {"not_caught": NOT_CAUGHT}
    try:
        context["questions"] = questions = _questions(request, session)
        context |= _card(session, questions)
    except InvalidInput as unfinished:
        context["hint"] = str(unfinished)
    return render(request, "promotion/_preview.html", context)


def _card(session: Session, questions: MistakeQuestions) -> dict[str, Any]:
    mistake = questions.mistake()
    draft = draft_from(session, mistake, questions.cut)
    wrong_call = questions.call if mistake.kind in ("not_called", "wrong_argument") else None
    proof = prove(draft.case, project_catalogue(session.project), Background(draft.replayed.messages, wrong_call))
    latest_cut, last_said = questions.cuts[0]
    why_cut = ""
    if questions.cut is None and draft.cut < int(latest_cut):
        why_cut = (
            f"The cut went back, because “{shorten(last_said, 60)}” only agrees to what the agent had offered. "
            "The card starts before that offer, so that it tests the decision."
        )
    return {"draft": draft, "proof": proof, "why_cut": why_cut}


def session_happy_path(request: Request, pk: int) -> HttpResponse:
    session = get_session(request.project, pk)
    if request.method == "POST":
        return _draft(request, session, partial(promote_happy_path, **cleaned(CardForm(request.POST))))
    draft = happy_path_from(session)
    context = _shared(request, session) | {
        "form": CardForm(),
        "draft": draft,
        "proof": prove(draft.case, project_catalogue(request.project), Background(good_calls=session.transcript.calls)),
        "unconfirmed_tools": count_unconfirmed(request.project),
    }
    return render(request, "promotion/happy_path.html", context)


def session_dismiss(request: Request, pk: int) -> HttpResponse:
    dismiss_session(by=request.member, session=get_session(request.project, pk))
    return done(request, request.project.url("triage"), "Dismissed. A new flag would bring it back.")


urlpatterns = [
    route("sessions/<int:pk>/promote/", session_promote, Role.AUTHOR, BOTH),
    route("sessions/<int:pk>/promote/preview/", session_preview, Role.AUTHOR, POST),
    route("sessions/<int:pk>/promote/changes/", session_promotion_changes, Role.AUTHOR),
    route("sessions/<int:pk>/promote/happy-path/", session_happy_path, Role.AUTHOR, BOTH),
    route("sessions/<int:pk>/dismiss/", session_dismiss, Role.AUTHOR, POST),
]
