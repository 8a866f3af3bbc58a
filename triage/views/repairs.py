"""Repairing a proof: on the card, and from set health's list of the cards that do not hold."""

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.bulk import repair_cases
from triage.actions.repairs import repair_case
from triage.forms.base import cleaned
from triage.forms.repairs import RepairForm, RepairManyForm
from triage.models.people import Role
from triage.queries.cases import get_case, get_version
from triage.queries.proof import repairer_of
from triage.queries.set_upkeep.last_measured import health_of
from triage.queries.set_upkeep.proofs import unproven_in
from triage.views.base import CARDS_A_PAGE, POST, Request, done, page_of, route
from triage.views.case_list import report


def case_repair(request: Request, key: str) -> HttpResponse:
    case, values = get_case(request.project, key), cleaned(RepairForm(request.POST))
    repair = repair_case(by=request.member, case=case, repair_id=values.pop("repair"), **values)
    said = f"Repaired: {repair.label}."
    if case.latest.number != values["base_version"]:
        said += f" This is version {case.latest.number}, a draft. Submit it for review when it is ready."
    return done(request, case.get_absolute_url(), said)


def case_repair_plan(request: Request, key: str, number: int) -> HttpResponse:
    """What set health's button would do to one card."""
    repairer = repairer_of(get_version(get_case(request.project, key), number))
    return render(request, "set_health/_repair_plan.html", {"proof": repairer.proof, "plan": repairer.plan()})


def set_unproven(request: Request) -> HttpResponse:
    page = page_of(request, unproven_in(request.project), CARDS_A_PAGE)
    return render(request, "set_health/unproven.html", {"health": health_of(request.project), "page": page})


def set_repair(request: Request) -> HttpResponse:
    values = cleaned(RepairManyForm(request.POST))
    outcome = repair_cases(by=request.member, picks=values["only"] or values["picks"], reason=values["reason"])
    note = " Each is a new version, and the old one stays in force until that is approved."
    return report(request, outcome, "Repaired", request.project.url("set_unproven"), note)


urlpatterns = [
    route("case/<key>/repair/", case_repair, Role.AUTHOR, POST),
    route("case/<key>/v<int:number>/repair-plan/", case_repair_plan),
    route("set-health/unproven/", set_unproven),
    route("set-health/unproven/repair/", set_repair, Role.AUTHOR, POST),
]
