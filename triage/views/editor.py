"""Writing a case. The page posts the whole draft as it changes, and gets back the parts of itself to replace."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django_htmx.http import trigger_client_event

from triage.actions.runs import plan_newest, start_run
from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import learn_tools
from triage.core.cases.simulated_user import SimulatedUser
from triage.core.drafting.result_shapes import shape_of
from triage.core.edits.merging import Merge
from triage.core.errors import Conflict, InvalidInput
from triage.core.quality.impossible_args import argument_types
from triage.core.traffic.tool_answers import fields_answered
from triage.core.values import storable_text
from triage.formats.case_files.yaml_text import dump_yaml
from triage.forms.base import cleaned
from triage.forms.cases import Base, EditorForm, drawn_origins, posted_case
from triage.forms.editor.card import BLANK_ROWS, part_in_words, place_in_words, show_card
from triage.forms.editor.controls import FieldsRefused
from triage.forms.editor.fixture_list import unfolded
from triage.forms.editor.matchers import WHOLE_ANSWER
from triage.models.cases import Case
from triage.models.people import Role
from triage.queries.agents import get_agent, list_agents
from triage.queries.backtests import quick_backtest
from triage.queries.cases import get_case
from triage.queries.pins import get_trial
from triage.queries.runs import get_run
from triage.queries.tool_kinds import recent_transcripts
from triage.queries.tools import project_catalogue
from triage.views.base import BOTH, Request, done, number_in, route
from triage.views.editor_draft import EditorDraft
from triage.views.editor_faults import with_faults

_NEW_CASE = CaseSpec(simulated_user=SimulatedUser())
_NEW_RULE = CaseSpec(house_rule=True, bucket="policy")
#: Shown on the YAML tab even when empty, as a start.
_OUTLINE = {"title": "", "input": "", "expect": {"tool_calls": [], "tools_not_called": [], "final_contains": []}}


def case_edit(request: Request, key: str | None = None) -> HttpResponse:
    case = get_case(request.project, key) if key else None
    if request.method == "POST":
        return _posted(request, case)
    if case and case.retirement_id:
        raise Conflict(f"{case.key} is retired. Write a new case in its place.")
    if case:
        draft = EditorDraft(request.member, case, case.latest.spec, Base.of(case.latest))
    else:
        draft = EditorDraft(request.member, None, _NEW_RULE if "rule" in request.GET else _NEW_CASE, Base())
    if tool := storable_text(request.GET.get("fixture", "")):
        draft.add_fixture(tool, _unanswered_arguments(request, tool))
    page = {
        "case": case,
        "new_name": "New house rule" if draft.spec.house_rule else "New case",
        "blank_rows": BLANK_ROWS,
        "agents": list_agents(request.project),
        "tools": {name: argument_types(tool) for name, tool in project_catalogue(request.project).items()},
    }
    return render(request, "editor/page.html", page | _context(draft, request.GET.get("tab", "form")))


def _unanswered_arguments(request: Request, tool: str) -> Any:
    calls = get_trial(request.project, pk).transcript.calls if (pk := number_in(request, "trial")) else []
    return next((call.args for call in calls if call.tool == tool and call.no_fixture), None)


def _context(draft: EditorDraft, tab: str | None) -> dict[str, Any]:
    """With a tab, its fields are drawn afresh."""
    context: dict[str, Any] = {"draft": draft, "evidence": draft.evidence, "editing": True}
    if draft.spec.house_rule and draft.spec.expect.checks:
        context["backtest"] = quick_backtest(draft.by.project, draft.case, draft.spec)
    if tab:
        context["origins"] = drawn_origins(draft.spec)
    if tab == "yaml":
        written = draft.spec.replace(version=None).to_json()
        return context | {"yaml": dump_yaml(written if draft.case or draft.spec.house_rule else _OUTLINE | written)}
    return context | ({"card": show_card(draft.spec, draft.new_fixtures)} if tab else {})


def _posted(request: Request, case: Case | None) -> HttpResponse:
    if request.POST.get("intent") == "unfold":
        return HttpResponse(str(unfolded(request.POST)))
    form = EditorForm(request.POST)
    try:
        spec, notes = posted_case(request.POST, project_catalogue(request.project))
    except FieldsRefused as error:
        return with_faults(HttpResponse(str(error), "text/plain; charset=utf-8", status=error.status), error)
    draft = EditorDraft(request.member, case, spec, form.base(), notes)
    try:
        return _act(request, draft, cleaned(form))
    except Conflict:
        # What was typed stays in the browser; the answer shows what the other person changed.
        as_typed = replace(draft, spec=spec, base=form.base(), notes=[])
        if (merge := as_typed.merge) is None:
            raise
        return _conflict(request, as_typed, merge)


def _conflict(request: Request, draft: EditorDraft, merge: Merge) -> HttpResponse:
    theirs = draft.case.latest.spec if draft.case else draft.spec
    changes = {
        "theirs": Base.of(draft.case.latest) if draft.case else None,
        "taken": [place_in_words(name) for name in merge.taken],
        "clashes": [
            (place_in_words(name), part_in_words(theirs, name, value)) for name, value in merge.clashes.items()
        ],
    }
    return render(request, "editor/answer.html", _context(draft, None) | changes, status=409)


def _act(request: Request, draft: EditorDraft, values: dict[str, Any]) -> HttpResponse:
    intent, _, detail = (values["intent"] or "save").partition(":")
    if intent == "save":
        return _save(request, draft, values["reason"])
    if intent == "try":
        return _try(request, draft, values["agent"])
    rewritten = _rewrite(draft, intent, detail)
    draft.autosave(may_create=intent == "create")
    tab = detail if intent == "tab" else ("yaml" if "yaml" in request.POST else "form") if rewritten else None
    return render(request, "editor/answer.html", _context(draft, tab))


def _rewrite(draft: EditorDraft, intent: str, detail: str) -> bool:
    """Make the change that a button asks for, if it asks for one."""
    changes: dict[str, Callable[[str], None]] = {
        "combine": draft.combine,
        "fixture": draft.add_fixture,
        "gap": draft.fill_gap,
        "close": draft.close_gap,
        "repair": draft.repair,
        "every_trial": lambda _: draft.require_every_trial(),
    }
    if intent in changes:
        changes[intent](detail)
    return intent in changes


def _save(request: Request, draft: EditorDraft, reason: str) -> HttpResponse:
    draft.save(reason)
    for note in draft.notes:
        messages.warning(request, note)
    said = "Nothing was changed, so there is no new version." if draft.is_frozen else "The draft was saved."
    return done(request, request.project.url("case", draft.spec.id), said)


def _try(request: Request, draft: EditorDraft, agent_id: int | None) -> HttpResponse:
    agent = get_agent(request.project, agent_id or 0)
    if draft.spec.replace(id=draft.spec.id or "new").gaps:
        raise InvalidInput("To be tried, the case needs what the user says, and a check.")
    if draft.is_frozen and not draft.is_saved:
        raise InvalidInput("Save the new version first, with a reason. Then try it.")
    draft.save()
    plan = plan_newest([draft.case] if draft.case else [])
    no_variants = [one for one in plan.cases if one.spec.id == draft.spec.id or one.spec.house_rule]
    run = start_run(by=request.member, agent=agent, plan=replace(plan, cases=no_variants), trials=1)
    return render(request, "editor/answer.html", _context(draft, None) | {"run": run})


def case_tried(request: Request, pk: int) -> HttpResponse:
    """How "Try it" is going."""
    response = render(request, "editor/tried.html", {"run": (run := get_run(request.project, pk))})
    return response if run.is_active else trigger_client_event(response, "evidence-changed")


def tool_answers(request: Request) -> HttpResponse:
    """What recent sessions gave each tool and got from it, for the editor's suggestions. The page does not wait."""
    calls = [call for transcript in recent_transcripts(request.project) for call in transcript.calls]
    answered = fields_answered(calls)
    tools = []
    for name, tool in learn_tools(calls).items():
        fields = [field._asdict() | {"path": field.path or WHOLE_ANSWER} for field in answered.get(name, ())]
        shape = shape_of([call.result for call in calls if call.tool == name and call.failed is False])
        tools.append({"name": name, "arguments": argument_types(tool), "fields": fields, "shape": asdict(shape)})
    return JsonResponse({"tools": tools})


urlpatterns = [
    route("cases/tool-answers/", tool_answers, Role.AUTHOR),
    route("cases/new/", case_edit, Role.AUTHOR, BOTH),
    route("case/<key>/edit/", case_edit, Role.AUTHOR, BOTH),
    route("runs/<int:pk>/tried/", case_tried),
]
