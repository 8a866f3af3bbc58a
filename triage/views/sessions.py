from itertools import groupby

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.flags import flag_session
from triage.core.redaction import KINDS, Replaced
from triage.forms.base import cleaned
from triage.forms.sessions import FilterForm, FlagForm
from triage.models.people import Role
from triage.models.sessions import NOTICES
from triage.queries.flags import flag_rules_of
from triage.queries.likely_steps import likely_steps_of
from triage.queries.sessions import LONG_FIELDS, SessionFilter, filter_choices, get_session, list_sessions
from triage.views.base import POST, Request, done, page_of, route

MAX_STAND_INS_SHOWN = 50


def sessions(request: Request) -> HttpResponse:
    flagged, form = request.GET.get("flagged") == "true", FilterForm(request.GET, filter_choices(request.project))
    filters = SessionFilter(**form.cleaned_data) if form.is_valid() else None
    rows = list_sessions(request.project, flagged=flagged or None, filters=filters).defer(*LONG_FIELDS)
    context = {
        "page": page_of(request, rows if filters else rows.none()),
        "form": form,
        "flagged": flagged,
        "is_filtered": filters != SessionFilter(),
        "rules_are_off": not flag_rules_of(request.project).on,
    }
    return render(request, "sessions/list.html", context)


def session(request: Request, pk: int) -> HttpResponse:
    found = get_session(request.project, pk)
    context = {
        "session": found,
        "steps": likely_steps_of(found),
        "form": FlagForm(),
        "replaced": _by_kind(found.replaced),
        "not_captured": found.metadata.get("content_not_captured"),
        "metadata": {key: value for key, value in found.metadata.items() if key not in NOTICES},
    }
    return render(request, "sessions/detail.html", context)


def _by_kind(replaced: list[Replaced]) -> list[tuple[str, list[Replaced], int]]:
    """Each kind's label, its first stand-ins, and how many more there are."""
    ordered = sorted(replaced, key=lambda one: list(KINDS).index(one.kind))
    groups = ((KINDS[kind], list(group)) for kind, group in groupby(ordered, lambda one: one.kind))
    return [(label, group[:MAX_STAND_INS_SHOWN], len(group[MAX_STAND_INS_SHOWN:])) for label, group in groups]


def session_flag(request: Request, pk: int) -> HttpResponse:
    found = get_session(request.project, pk)
    flag_session(by=request.member, session=found, **cleaned(FlagForm(request.POST)))
    return done(request, found.get_absolute_url(), "Flagged for triage.")


urlpatterns = [
    route("sessions/", sessions),
    route("sessions/<int:pk>/", session),
    route("sessions/<int:pk>/flag/", session_flag, Role.AUTHOR, POST),
]
