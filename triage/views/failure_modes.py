from datetime import date
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.failure_modes import edit_mode, link_case, merge_modes, remove_mode
from triage.forms.base import cleaned
from triage.forms.rounds import ModeForm, TargetForm
from triage.models.people import Role
from triage.queries.cases import get_case
from triage.queries.failure_modes import (
    fix_of,
    get_mode,
    list_modes,
    modes_by_name,
    sessions_by_week,
    sightings_of,
    verdicts_now,
)
from triage.views.base import POST, Request, done, page_of, route
from triage.views.editing import edits

_BAR_STEP, _BAR_HEIGHT, _BASELINE = 50, 70, 90


def failure_modes(request: Request) -> HttpResponse:
    return render(request, "failure_modes/list.html", {"page": page_of(request, list_modes(request.project))})


def _mode_form(request: Request, pk: int) -> ModeForm:
    mode = get_mode(request.project, pk)
    return ModeForm(initial={"name": mode.name, "description": mode.description, "fixed_on": mode.fixed_on})


def failure_mode(request: Request, pk: int) -> HttpResponse:
    mode = get_mode(request.project, pk)
    cases = list(mode.cases.order_by("id"))
    verdicts = verdicts_now(case.pk for case in cases)
    context = {
        "mode": mode,
        "fix": fix_of(mode),
        "bars": _bars(sessions_by_week(mode)),
        "cases": [(case, verdicts.get(case.pk, "")) for case in cases],
        "page": page_of(request, sightings_of(mode)),
        "form": _mode_form(request, pk),
        "other_modes": modes_by_name(request.project).exclude(pk=pk),
        "case_keys": request.project.cases.order_by("-updated_at").values_list("key", "title")[:100],
    }
    return render(request, "failure_modes/detail.html", context)


def _bars(weeks: list[tuple[date, int]]) -> list[dict[str, Any]]:
    most = max(count for _, count in weeks) or 1
    heights = [max(_BAR_HEIGHT * count // most, 1) for _, count in weeks]
    return [
        {"monday": monday, "count": count, "x": at * _BAR_STEP, "y": _BASELINE - height, "height": height}
        for at, ((monday, count), height) in enumerate(zip(weeks, heights, strict=True))
    ]


@edits(_mode_form)
def failure_mode_save(request: Request, pk: int) -> HttpResponse:
    mode = get_mode(request.project, pk)
    edit_mode(by=request.member, mode=mode, **cleaned(ModeForm(request.POST)))
    return done(request, mode.get_absolute_url(), "Saved.")


def failure_mode_link(request: Request, pk: int) -> HttpResponse:
    mode, case = get_mode(request.project, pk), get_case(request.project, request.POST.get("case", "").strip())
    link_case(by=request.member, mode=mode, case=case, linked="unlink" not in request.POST)
    return done(request, mode.get_absolute_url())


def failure_mode_merge(request: Request, pk: int) -> HttpResponse:
    mode, into = get_mode(request.project, pk), get_mode(request.project, cleaned(TargetForm(request.POST))["target"])
    merge_modes(by=request.member, mode=mode, into=into)
    return done(request, into.get_absolute_url(), f"“{mode.name}” is merged into this failure mode.")


def failure_mode_remove(request: Request, pk: int) -> HttpResponse:
    mode = get_mode(request.project, pk)
    remove_mode(by=request.member, mode=mode)
    return done(request, request.project.url("failure_modes"), f"“{mode.name}” is removed.")


urlpatterns = [
    route("triage/modes/", failure_modes),
    route("triage/modes/<int:pk>/", failure_mode),
    route("triage/modes/<int:pk>/save/", failure_mode_save, Role.AUTHOR, POST),
    route("triage/modes/<int:pk>/cases/", failure_mode_link, Role.AUTHOR, POST),
    route("triage/modes/<int:pk>/merge/", failure_mode_merge, Role.AUTHOR, POST),
    route("triage/modes/<int:pk>/remove/", failure_mode_remove, Role.AUTHOR, POST),
]
