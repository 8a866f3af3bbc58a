from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.redaction import redact_selection, save_redaction, set_retention
from triage.core.errors import InvalidInput
from triage.core.redaction import Rules
from triage.core.text import counted
from triage.core.values import dumps
from triage.formats.files.decoding import loads
from triage.forms.base import cleaned
from triage.forms.redaction import RedactionForm, RetentionForm, SampleForm
from triage.models.people import Role
from triage.queries.copies import cases_holding, find_copies
from triage.queries.redaction import older_than, redaction_settings
from triage.queries.sessions import get_session, redactor_for
from triage.views.base import POST, Request, done, route
from triage.views.editing import edits
from triage.views.erasure import copies_page


def _patterns_form(request: Request) -> RedactionForm:
    saved = redaction_settings(request.project)
    return RedactionForm(initial={"patterns": saved.patterns, "exceptions": saved.exceptions})


def _retention_form(request: Request) -> RetentionForm:
    return RetentionForm(initial={"days": redaction_settings(request.project).retention_days})


def redaction(request: Request) -> HttpResponse:
    context = {"form": _patterns_form(request), "retention": _retention_form(request)}
    return render(request, "redaction/settings.html", context)


@edits(_patterns_form)
def redaction_save(request: Request) -> HttpResponse:
    save_redaction(by=request.member, **cleaned(RedactionForm(request.POST)))
    return done(request, request.project.url("redaction"), "Saved. This holds for sessions that arrive from now on.")


def redaction_try(request: Request) -> HttpResponse:
    """With the patterns as typed, saved or not. Nothing is stored."""
    values = cleaned(SampleForm(request.POST))
    redactor = redactor_for(request.project, Rules(values["patterns"], values["exceptions"]))
    try:
        result = dumps(redactor.value(loads(values["sample"])), indent=2)
    except InvalidInput:
        result = redactor.text(values["sample"])
    return render(request, "redaction/settings.html#tried", {"result": result})


@edits(_retention_form)
def retention_save(request: Request) -> HttpResponse:
    days = cleaned(RetentionForm(request.POST))["days"]
    set_retention(by=request.member, days=days)
    due = older_than(request.project, days).count()
    warning = f" {counted(due, 'session')} past that period will be erased within ten minutes." if due else ""
    return done(request, request.project.url("redaction"), f"Saved.{warning}")


def session_redact(request: Request, pk: int) -> HttpResponse:
    """An admin is first shown where else the text is. Anyone else is told what they cannot remove."""
    found, text = get_session(request.project, pk), request.POST.get("text", "")
    if request.member.is_admin:
        copies = find_copies(request.project, text=text)
        if copies.are_beyond(found):
            return copies_page(request, copies, selected_in=found)
    places = redact_selection(by=request.member, session=found, text=text)
    warning = ""
    if cases := cases_holding(request.project, text):
        warning = f" It is still in {counted(cases, 'case')}. Ask an admin to remove it under Settings › Redaction."
    return done(request, found.get_absolute_url(), f"Replaced in {counted(places, 'place')}.{warning}")


urlpatterns = [
    route("settings/redaction/", redaction),
    route("settings/redaction/save/", redaction_save, Role.ADMIN, POST),
    route("settings/redaction/try/", redaction_try, Role.ADMIN, POST),
    route("settings/redaction/retention/", retention_save, Role.ADMIN, POST),
    route("sessions/<int:pk>/redact/", session_redact, Role.AUTHOR, POST),
]
