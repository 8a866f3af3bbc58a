"""The list of cases: its filters, and actions on several at once."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django_htmx.http import replace_url

from triage.actions.bulk import MAX_CASES, BulkResult, Pick, act_on_cases, check_picks, in_words
from triage.actions.operations import is_large
from triage.core.errors import Conflict
from triage.core.text import counted
from triage.formats.case_files.csv_export import write_cases_csv
from triage.forms.base import cleaned
from triage.forms.case_list import BulkForm, CaseFilterForm
from triage.forms.editor.card import refusal_in_form_words
from triage.models.cases import Case, State
from triage.models.operations import OperationKind
from triage.models.people import Role
from triage.queries.blind_review import StatesSeen
from triage.queries.cases import CaseFilter, count_by_state, list_cases, names_of, newest_specs, tags_in
from triage.queries.people import members_of
from triage.queries.recent_results import Recent, recent_results
from triage.views.base import POST, Request, done, download, page_of, route
from triage.views.operations import hand_over

_REFUSALS_SHOWN = 8
_DONE = {"tag": "Tagged", "untag": "Untagged", "assign": "Assigned", "submit": "Submitted"}


@dataclass(frozen=True)
class CaseRow:
    case: Case
    state: str
    results: list[Recent]


@dataclass(frozen=True)
class Listing:
    """What the address asks for."""

    form: CaseFilterForm
    state: str
    matching: CaseFilter
    cases: QuerySet[Case]
    #: The filters that are set.
    params: QueryDict

    @property
    def query(self) -> str:
        return f"?{self.params.urlencode()}" if self.params else ""

    @cached_property
    def for_tag(self) -> str:
        """The same filters, up to where a tag is to be named."""
        return "?" + urlencode([*(pair for pair in self.params.items() if pair[0] != "tag"), ("tag", "")])


def _listing(request: Request) -> Listing:
    form = CaseFilterForm(request.GET, auto_id="filter-%s")
    params = {name: value for name, value in cleaned(form).items() if value}
    state, matching = params.get("state", ""), CaseFilter(**{k: v for k, v in params.items() if k != "state"})
    cases = list_cases(request.project, state=state, matching=matching, seen_by=request.member)
    return Listing(form, state, matching, cases, QueryDict(urlencode(params)))


def _rows(request: Request, cases: list[Case]) -> list[CaseRow]:
    results = recent_results(request.project, [case.key for case in cases])
    states = StatesSeen(request.member)
    return [CaseRow(case, states.of(case), results[case.key]) for case in cases]


def cases(request: Request) -> HttpResponse:
    listing, people, tags = _listing(request), members_of(request.project), tags_in(request.project)
    listing.form.offer(tags, people)
    page = page_of(request, listing.cases.defer("latest__body", "in_force__body"))
    states = count_by_state(request.project, listing.matching, request.member)
    listed = [listing.state] if listing.state else set(State) - {State.WITHDRAWN}
    context = {
        "listing": listing,
        "page": page,
        "rows": _rows(request, page.rows),
        "total": sum(count for state, count in states if state in listed),
        "states": states,
        "people": people,
        "most_at_once": MAX_CASES,
    }
    return replace_url(render(request, "cases/list.html", context), request.path + listing.query)


def cases_export(request: Request) -> HttpResponse:
    text = write_cases_csv(newest_specs(_listing(request).cases))
    return download(f"{request.project.slug}-cases.csv", text, "text/csv; charset=utf-8")


def cases_bulk(request: Request) -> HttpResponse:
    listing, values = _listing(request), cleaned(BulkForm(request.POST))
    picks, how = _picks(listing, values), {name: values[name] for name in ("action", "tags", "reason", "owner")}
    check_picks(picks)
    verb, url = _DONE[values["action"]], request.project.url("cases") + listing.query
    note = (
        " Those that had been submitted are now new drafts." if values["reason"] and "tag" in values["action"] else ""
    )
    if is_large(OperationKind.BULK, len(picks)):
        return hand_over(
            request, OperationKind.BULK, {"picks": picks, "how": how, "verb": verb, "url": url, "note": note}
        )
    return report(request, act_on_cases(by=request.member, picks=picks, **how), verb, url, note)


def _picks(listing: Listing, values: dict[str, Any]) -> list[Pick]:
    if values["matching"] is None:
        return list(values["picks"])
    picks = [Pick(*row) for row in listing.cases.values_list("key", "latest__number")]
    if len(picks) != values["matching"]:
        raise Conflict(f"The filters now match {counted(len(picks), 'case')}. Reload the list, and look again.")
    return picks


def report(request: Request, outcome: BulkResult, verb: str, url: str, note: str = "", said: str = "") -> HttpResponse:
    """Say what was done and what was not. If nothing was, the page stays, with its ticks and what was typed.

    `said` takes the place of the usual count of what was done.
    """
    names = names_of(request.project, list(outcome.refused))
    refused = {key if names[key] == key else f"{names[key]} ({key})": why for key, why in outcome.refused.items()}
    message, refusals = in_words(replace(outcome, refused=refused), verb, note, _REFUSALS_SHOWN)
    if refusals and not outcome.done:
        raise Conflict("\n".join(refusals))
    messages.success(request, said or message)
    for refusal in refusals:
        messages.warning(request, refusal_in_form_words(refusal))
    return done(request, url)


urlpatterns = [
    route("cases/", cases),
    route("cases/export.csv", cases_export),
    route("cases/bulk/", cases_bulk, Role.AUTHOR, POST),
]
