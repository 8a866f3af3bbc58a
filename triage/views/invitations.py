from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse

from triage.actions.invitations import accept_invitation, invite, join_as_new_user, revoke_invitation
from triage.core.errors import Refusal
from triage.forms.base import cleaned
from triage.forms.people import InvitationForm, JoinForm
from triage.models.people import Role, User
from triage.queries.invitations import invitation_for, open_invitations
from triage.queries.lookup import one
from triage.views.base import POST, Request, done, refusing, route
from triage.views.people import members
from triage.views.sign_in import enter


def invitation_make(request: Request) -> HttpResponse:
    values = cleaned(InvitationForm(request.POST))
    link = request.build_absolute_uri(reverse("invitation", args=[invite(by=request.member, **values)]))
    return members(request, link=link, advice=f"Send {values['meant_for']} this link. It works once, for a week.")


def invitation_revoke(request: Request, pk: int) -> HttpResponse:
    revoke_invitation(by=request.member, invitation=one(open_invitations(request.project), "such invitation", pk=pk))
    return done(request, request.project.url("members"), "The link no longer works.")


def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    found, form = invitation_for(secret), JoinForm(request.POST or None)
    if request.method == "POST" and isinstance(request.user, User):
        return redirect(accept_invitation(invitation=found, user=request.user).project)
    if form.is_valid():
        try:
            return enter(request, join_as_new_user(invitation=found, **form.cleaned_data).user)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    return render(request, "invitations/join.html", {"invitation": found, "secret": secret, "form": form})


urlpatterns = [
    route("settings/invitations/", invitation_make, Role.ADMIN, POST),
    route("settings/invitations/<int:pk>/revoke/", invitation_revoke, Role.ADMIN, POST),
    path("join/<secret>/", refusing(invitation), name="invitation"),
]
