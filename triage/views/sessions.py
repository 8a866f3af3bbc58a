from itertools import groupby

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.flags import flag_session
from triage.core.redaction import KINDS, Replaced
from triage.core.text import counted
from triage.forms.base import cleaned
from triage.forms.sessions import FilterForm, FlagForm
from triage.models.people import Role
from triage.models.sessions import NOTICES, Session
from triage.queries.flags import flag_rules_of
from triage.queries.likely_steps import likely_steps_of
from triage.queries.rounds import open_entry
from triage.queries.sessions import LONG_FIELDS, SessionFilter, filter_choices, get_session, search_sessions
from triage.views.base import PAGE_SIZE, POST, Page, Request, done, page_of, route

MAX_STAND_INS_SHOWN = 50
#: A search stops counting here, since it must look at each session that it counts.
MOST_COUNTED = 1000


def sessions(request: Request) -> HttpResponse:
    flagged, form = request.GET.get("flagged") == "true", FilterForm(request.GET, filter_choices(request.project))
    filters = SessionFilter(**form.cleaned_data) if form.is_valid() else None
    rows = search_sessions(request.project, filters, flagged=flagged or None) if filters else Session.objects.none()
    page = page_of(request, rows.defer(*LONG_FIELDS))
    context = {
        "page": page,
        "count": _count(rows, page, is_search=filters != SessionFilter()),
        "form": form,
        "flagged": flagged,
        "is_filtered": filters != SessionFilter(),
        "rules_are_off": not flag_rules_of(request.project).on,
    }
    return render(request, "sessions/list.html", context)


def _count(rows: QuerySet[Session], page: Page[Session], *, is_search: bool) -> str:
    so_far = (page.number - 1) * PAGE_SIZE + len(page.rows)
    if not page.has_next:
        return counted(so_far, "session")
    if not is_search:
        return counted(rows.count(), "session")
    most = max(MOST_COUNTED, so_far)
    count = rows.order_by().values("pk")[: most + 1].count()
    return f"More than {most:,} sessions" if count > most else counted(count, "session")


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
    if not flag_session(by=request.member, session=found, **cleaned(FlagForm(request.POST))):
        message = "It has that flag already, so nothing changed. To send it to triage again, say in a note what is new."
    elif (entry := open_entry(found)) and entry.decision:
        message = f"Flagged for triage. It was decided in round {entry.round.number}, so it waits for the next one."
    else:
        message = "Flagged for triage."
    return done(request, found.get_absolute_url(), message)


urlpatterns = [
    route("sessions/", sessions),
    route("sessions/<int:pk>/", session),
    route("sessions/<int:pk>/flag/", session_flag, Role.AUTHOR, POST),
]
