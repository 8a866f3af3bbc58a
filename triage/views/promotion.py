from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.promotion import NOT_CAUGHT, dismiss_session, promote_happy_path, promote_session
from triage.core.drafting.from_session import Mistake, cuts_before, draft_case
from triage.core.drafting.mistakes import argument_paths
from triage.core.errors import InvalidInput
from triage.core.values import as_text
from triage.forms.base import cleaned
from triage.forms.promotion import CALL_MISTAKES, WORD_MISTAKES, CardForm, FailureCardForm, MistakeForm, StepForm
from triage.models.people import Role
from triage.models.sessions import Session
from triage.queries.failure_modes import modes_by_name
from triage.queries.promotion import happy_path_from, likely_mode, undecided_beside
from triage.queries.sessions import get_session
from triage.queries.tools import project_catalogue
from triage.views.base import BOTH, POST, Request, done, route

_DRAFTED = "The draft is ready. Read it through, then submit it for review."


def session_promote(request: Request, pk: int) -> HttpResponse:
    session = get_session(request.project, pk)
    if request.method == "POST":
        pointed, card = MistakeForm(request.POST), cleaned(FailureCardForm(request.POST))
        card["failure_mode"] = card["failure_mode"] or card["title"]
        mistake, cut = pointed.mistake(), cleaned(pointed)["cut"]
        case = promote_session(by=request.member, session=session, mistake=mistake, cut=cut, **card)
        return done(request, case.get_absolute_url(), _DRAFTED)
    context = {
        "session": session,
        "form": FailureCardForm(initial={"failure_mode": likely_mode(session)}),
        "tools": sorted({*project_catalogue(request.project), *(call.tool for call in session.transcript.calls)}),
        "modes": modes_by_name(request.project),
        "others": undecided_beside(session),
    }
    return render(request, "promotion/promote.html", context)


def session_preview(request: Request, pk: int) -> HttpResponse:
    """The check as it stands, tried on the session. A newly picked step also gets its own choices."""
    session, context = get_session(request.project, pk), dict[str, Any]()
    try:
        if request.POST.get("step") != request.POST.get("shown_step"):
            context["choices"] = choices = _choices(session, *StepForm(request.POST).place())
            mistake, cut = choices["likeliest"], None
        else:
            form = MistakeForm(request.POST)
            mistake, cut = form.mistake(), cleaned(form)["cut"]
        context["draft"] = draft_case(session.to_core(), mistake, {}, cut)
    except InvalidInput as unfinished:
        context["hint"] = str(unfinished)
    return render(request, "promotion/_preview.html", context | {"not_caught": NOT_CAUGHT})


def _choices(session: Session, at: int, index: int | None) -> dict[str, Any]:
    messages = session.transcript.messages
    cuts = [(cut, messages[cut - 1].text) for cut in reversed(cuts_before(messages, at))]
    calls = messages[at].calls[index : index + 1] if index is not None else ()
    return {
        "step": at if index is None else f"{at}.{index}",
        "likeliest": Mistake("not_called" if calls else "not_said", at, index),
        "kinds": CALL_MISTAKES + WORD_MISTAKES if calls else WORD_MISTAKES,
        "arguments": [(path, as_text(value)) for call in calls for path, value in argument_paths(call.args).items()],
        "cuts": cuts,
    }


def session_happy_path(request: Request, pk: int) -> HttpResponse:
    session = get_session(request.project, pk)
    if request.method == "POST":
        case = promote_happy_path(by=request.member, session=session, **cleaned(CardForm(request.POST)))
        return done(request, case.get_absolute_url(), _DRAFTED)
    context = {"session": session, "form": CardForm(), "draft": happy_path_from(session)}
    return render(request, "promotion/happy_path.html", context)


def session_dismiss(request: Request, pk: int) -> HttpResponse:
    dismiss_session(by=request.member, session=get_session(request.project, pk))
    return done(request, request.project.url("triage"), "Dismissed. A new flag would bring it back.")


urlpatterns = [
    route("sessions/<int:pk>/promote/", session_promote, Role.AUTHOR, BOTH),
    route("sessions/<int:pk>/promote/preview/", session_preview, Role.AUTHOR, POST),
    route("sessions/<int:pk>/promote/happy-path/", session_happy_path, Role.AUTHOR, BOTH),
    route("sessions/<int:pk>/dismiss/", session_dismiss, Role.AUTHOR, POST),
]
