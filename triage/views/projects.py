from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from triage.actions.projects import (
    check_may_start_project,
    require_proof,
    set_bar,
    set_blind_review,
    start_project,
    update_project,
)
from triage.core.errors import Forbidden
from triage.forms.base import cleaned
from triage.forms.projects import ProjectForm, ProofPolicyForm, SettingsForm
from triage.forms.runs import BarForm
from triage.models.people import Role
from triage.queries.people import ended_access, memberships_of
from triage.views.base import POST, Request, done, route, signed_in
from triage.views.editing import edits


def home(request: Request) -> HttpResponse:
    if member := memberships_of(request.user).first():
        return redirect(member.project)
    raise Forbidden(
        ended_access(request.user) or "You are not in any project yet. Ask an admin for an invitation link."
    )


def project_new(request: Request) -> HttpResponse:
    check_may_start_project(request.user)  # so that nobody is shown a form that they may not send
    if request.method == "POST":
        member = start_project(user=request.user, **cleaned(ProjectForm(request.POST)))
        return done(request, member.project.get_absolute_url())
    return render(request, "projects/new.html", {"form": ProjectForm()})


def _settings_form(request: Request) -> SettingsForm:
    project = request.project
    blind = "on" if project.blind_review else "off"
    return SettingsForm(initial={"name": project.name, "team_size": project.team_size, "blind_review": blind})


def _proof_form(request: Request) -> ProofPolicyForm:
    return ProofPolicyForm(initial={"requires_proof": request.project.requires_proof})


def _bar_form(request: Request) -> BarForm:
    return BarForm(initial={"block_at": request.project.block_at})


def settings(request: Request) -> HttpResponse:
    forms = {"form": _settings_form(request), "proof_form": _proof_form(request), "bar_form": _bar_form(request)}
    return render(request, "projects/settings.html", forms)


@edits(_settings_form)
def settings_save(request: Request) -> HttpResponse:
    values = cleaned(SettingsForm(request.POST))
    update_project(by=request.member, name=values["name"], team_size=values["team_size"])
    if values["blind_review"]:
        set_blind_review(by=request.member, blind=values["blind_review"] == "on")
    return done(request, request.project.url("settings"), "Saved.")


@edits(_proof_form)
def proof_policy_save(request: Request) -> HttpResponse:
    require_proof(by=request.member, required=cleaned(ProofPolicyForm(request.POST))["requires_proof"])
    return done(request, request.project.url("settings"), "Saved.")


@edits(_bar_form)
def bar_save(request: Request) -> HttpResponse:
    set_bar(by=request.member, **cleaned(BarForm(request.POST)))
    return done(request, request.project.url("settings"), "Saved.")


urlpatterns = [
    path("", signed_in(home), name="home"),
    path("projects/new/", signed_in(project_new), name="project_new"),
    route("settings/bar/", bar_save, Role.ADMIN, POST),
    route("settings/", settings),
    route("settings/save/", settings_save, Role.ADMIN, POST),
    route("settings/proof/", proof_policy_save, Role.ADMIN, POST),
]
