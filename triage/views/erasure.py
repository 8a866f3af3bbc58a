from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.erasure import erase_session, purge_case
from triage.models.people import Role
from triage.queries.cases import get_case
from triage.queries.erasure import plan_purge
from triage.queries.sessions import get_session
from triage.views.base import BOTH, POST, Request, done, route


def session_erase(request: Request, pk: int) -> HttpResponse:
    erase_session(by=request.member, session=get_session(request.project, pk))
    return done(request, request.project.url("sessions"), "The session is erased.")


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
    route("sessions/<int:pk>/erase/", session_erase, Role.ADMIN, POST),
    route("case/<key>/purge/", case_purge, Role.ADMIN, BOTH),
]
