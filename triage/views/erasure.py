from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.copies import Removed, remove_copies
from triage.actions.erasure import purge_case
from triage.core.text import counted
from triage.forms.erasure import read_choices
from triage.models.people import Role
from triage.models.sessions import Session
from triage.queries.cases import get_case
from triage.queries.copies import Copies, find_copies
from triage.queries.erasure import plan_purge
from triage.queries.sessions import get_session
from triage.views.base import BOTH, POST, Request, done, route

#: Each takes a form field, and queries of its own.
MOST_CASES_OFFERED = 100


def copies_page(request: Request, copies: Copies, selected_in: Session | None = None) -> HttpResponse:
    """`selected_in` is the session on whose page the text was selected."""
    came_from = copies.erasing or selected_in
    context = {
        "heading": "Erase this session" if copies.erasing else "Remove a text",
        "copies": copies,
        "erasing": copies.erasing,
        "selected_in": selected_in,
        "is_elsewhere": copies.are_beyond(selected_in),
        "sessions": list(dict.fromkeys([selected_in, *copies.sessions])) if selected_in else copies.sessions,
        "cases": copies.cases[:MOST_CASES_OFFERED],
        "more_cases": ", ".join(copy.case.key for copy in copies.cases[MOST_CASES_OFFERED:]),
        "back": came_from.get_absolute_url() if came_from else request.project.url("redaction"),
    }
    return render(request, "erasure/copies.html", context)


def session_erase(request: Request, pk: int) -> HttpResponse:
    session = get_session(request.project, pk)
    if request.method != "POST":
        return copies_page(request, find_copies(request.project, erasing=session))
    return _remove(request, session)


def session_erase_search(request: Request, pk: int) -> HttpResponse:
    """By POST, as is `copies_find`, so that the name is in no address and no server's log."""
    session = get_session(request.project, pk)
    return copies_page(request, find_copies(request.project, text=request.POST.get("text", ""), erasing=session))


def copies_find(request: Request) -> HttpResponse:
    return copies_page(request, find_copies(request.project, text=request.POST.get("text", "")))


def copies_remove(request: Request) -> HttpResponse:
    return _remove(request, None)


def _remove(request: Request, erase: Session | None) -> HttpResponse:
    choices = read_choices(request.project, request.POST)
    removed = remove_copies(by=request.member, text=request.POST.get("text", ""), erase=erase, choices=choices)
    if removed.drafts:
        url = request.project.url("cases")
    elif len(choices.sessions) == 1 and not erase:
        url = choices.sessions[0].get_absolute_url()
    else:
        url = request.project.url("sessions")
    return done(request, url, _what_was_done(removed))


def _what_was_done(removed: Removed) -> str:
    sentences = []
    if removed.erased:
        sentences.append("The session is erased.")
    if removed.places:
        sentences.append(f"Replaced in {counted(removed.places, 'place')}.")
    if removed.purged:
        sentences.append(f"Purged {counted(removed.purged, 'case')}.")
    if removed.drafts:
        sentences.append(f"Made {counted(len(removed.drafts), 'clean draft')}, to be read and submitted.")
    if removed.withdrawn:
        sentences.append(f"Withdrawn: {', '.join(removed.withdrawn)}. Make a new release.")
    return " ".join(sentences) or "No session, case or release was changed."


def case_purge(request: Request, key: str) -> HttpResponse:
    case = get_case(request.project, key)
    if request.method != "POST":
        return render(request, "erasure/purge.html", {"case": case, "purge": plan_purge(case)})
    confirm, erase_source = request.POST.get("confirm", ""), "erase_source" in request.POST
    purge = purge_case(by=request.member, case=case, confirm=confirm, erase_source=erase_source)
    if not purge.releases:
        return done(request, request.project.url("cases"), "The case is purged.")
    names = ", ".join(release.name for release in purge.releases)
    return done(
        request, request.project.url("releases"), f"The case is purged. Withdrawn: {names}. Make a new release."
    )


urlpatterns = [
    route("sessions/<int:pk>/erase/", session_erase, Role.ADMIN, BOTH),
    route("sessions/<int:pk>/erase/search/", session_erase_search, Role.ADMIN, POST),
    route("settings/redaction/find/", copies_find, Role.ADMIN, POST),
    route("settings/redaction/remove/", copies_remove, Role.ADMIN, POST),
    route("case/<key>/purge/", case_purge, Role.ADMIN, BOTH),
]
