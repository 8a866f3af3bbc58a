from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.people import add_member, change_role, remove_member
from triage.forms.base import cleaned
from triage.forms.people import MemberForm, RoleForm
from triage.models.people import Member, Role
from triage.queries.lookup import one
from triage.queries.people import members_of, password_path
from triage.views.base import POST, Request, done, route


def _member(request: Request, pk: int) -> Member:
    return one(members_of(request.project), "such member", pk=pk)


def members(request: Request, **extra: str) -> HttpResponse:
    context = {"people": members_of(request.project), "form": MemberForm(), "roles": Role.values, **extra}
    return render(request, "people/members.html", context)


def member_add(request: Request) -> HttpResponse:
    member, is_new = add_member(by=request.member, **cleaned(MemberForm(request.POST)))
    if not is_new:
        return done(request, request.project.url("members"), f"{member.user} was added.")
    return members(request, invited=member.user.username, link=request.build_absolute_uri(password_path(member.user)))


def member_role(request: Request, pk: int) -> HttpResponse:
    change_role(by=request.member, member=_member(request, pk), **cleaned(RoleForm(request.POST)))
    return done(request, request.project.url("members"), "The role was changed.")


def member_remove(request: Request, pk: int) -> HttpResponse:
    remove_member(by=request.member, member=_member(request, pk))
    return done(request, "/" if pk == request.member.pk else request.project.url("members"), "Removed.")


urlpatterns = [
    route("settings/members/", members),
    route("settings/members/add/", member_add, Role.ADMIN, POST),
    route("settings/members/<int:pk>/role/", member_role, Role.ADMIN, POST),
    route("settings/members/<int:pk>/remove/", member_remove, Role.ADMIN, POST),
]
