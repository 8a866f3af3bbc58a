"""The panel of a case's gaps, and filling one."""

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.gaps import fill_gap
from triage.forms.base import cleaned
from triage.forms.gaps import BLANK_ROWS, FillForm, answer_fields, free_answer, typed_answer
from triage.models.people import Role
from triage.queries.cases import get_case
from triage.queries.gaps import get_gap, open_gaps
from triage.views.base import BOTH, Request, done, route


def case_gaps(request: Request, key: str) -> HttpResponse:
    case = get_case(request.project, key)
    context = {"case": case, "gaps": open_gaps(case), "editing": "in_editor" in request.GET}
    return render(request, "gaps/panel.html", context)


def gap_fill(request: Request, key: str) -> HttpResponse:
    """The fields for an answer by hand. A post takes those, or an answer that the panel offered."""
    case = get_case(request.project, key)
    if "gap" not in request.GET:
        return done(request, case.get_absolute_url())
    one = get_gap(case, request.GET.get("gap", ""))
    back = case.get_absolute_url()
    if "in_editor" in request.GET:
        back = request.project.url("case_edit", key)
    if request.method != "POST":
        context = {"case": case, "gap": one.gap, "root": answer_fields(one.shape), "back": back}
        context |= {"free": free_answer(one.shape), "blank_rows": BLANK_ROWS, "tools": {}}
        return render(request, "gaps/by_hand.html", context)
    values = cleaned(FillForm(request.POST))
    source, error = values.pop("source"), values.pop("error")
    if source:
        fixture = one.offered(source)
    else:
        fixture = one.gap.fixture(typed_answer(one.gap.call, one.shape, request.POST, error))
    version = fill_gap(by=request.member, case=case, fixture=fixture, **values)
    return done(request, back, f"The gap is filled, in the draft of version {version.number}.")


urlpatterns = [
    route("case/<key>/gaps/", case_gaps),
    route("case/<key>/gaps/fill/", gap_fill, Role.AUTHOR, BOTH),
]
