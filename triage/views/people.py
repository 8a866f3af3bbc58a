from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.people import change_role, issue_password_link, set_active, withdraw_password_link
from triage.forms.base import cleaned
from triage.forms.people import InvitationForm, RoleForm
from triage.models.people import Member, Role
from triage.queries.invitations import open_invitations
from triage.queries.lookup import one
from triage.queries.password_links import open_password_links
from triage.queries.people import everyone_in
from triage.views.base import POST, Request, done, route


def _member(request: Request, pk: int) -> Member:
    return one(everyone_in(request.project), "such member", pk=pk)


def members(request: Request, link: str = "", advice: str = "") -> HttpResponse:
    context = {
        "people": everyone_in(request.project),
        "invitations": open_invitations(request.project),
        "password_links": open_password_links(request.project),
        "form": InvitationForm(),
        "roles": Role.values,
    }
    return render(request, "people/members.html", context | {"link": link, "advice": advice})


def member_role(request: Request, pk: int) -> HttpResponse:
    change_role(by=request.member, member=_member(request, pk), **cleaned(RoleForm(request.POST)))
    return done(request, request.project.url("members"), "The role was changed.")


def member_active(request: Request, pk: int) -> HttpResponse:
    member = _member(request, pk)
    set_active(by=request.member, member=member, active="active" in request.POST)
    if member.pk == request.member.pk and not member.is_active:
        return done(request, "/")
    said = "is back in the project" if member.is_active else "is deactivated. Their reviews and edits stay"
    return done(request, request.project.url("members"), f"{member.user} {said}.")


def member_password(request: Request, pk: int) -> HttpResponse:
    member = _member(request, pk)
    link = request.build_absolute_uri(issue_password_link(by=request.member, member=member))
    return members(request, link, f"Send {member.user} this link, to choose a password. It works once, for three days.")


def password_link_withdraw(request: Request, pk: int) -> HttpResponse:
    withdraw_password_link(by=request.member, link=one(open_password_links(request.project), "such link", pk=pk))
    return done(request, request.project.url("members"), "The link no longer works.")


urlpatterns = [
    route("settings/members/", members),
    route("settings/members/<int:pk>/role/", member_role, Role.ADMIN, POST),
    route("settings/members/<int:pk>/active/", member_active, Role.ADMIN, POST),
    route("settings/members/<int:pk>/password/", member_password, Role.ADMIN, POST),
    route("settings/password-links/<int:pk>/withdraw/", password_link_withdraw, Role.ADMIN, POST),
]
