"""Writing a case's variant rules, and seeing what they make."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.cases import edit_case
from triage.core.cases.variants.previews import previews
from triage.core.cases.variants.rules import VariantRules
from triage.core.errors import InvalidInput
from triage.core.quality.impossible_args import argument_types
from triage.core.values import JsonObject
from triage.forms.base import cleaned
from triage.forms.cases import Base, EditorForm
from triage.forms.editing import MARKER, Edits, opened_on
from triage.forms.variants import BLANK_ROWS, RULES, read_rules, show_rules
from triage.models.cases import State
from triage.models.people import Role
from triage.queries.cases import get_case, get_version
from triage.queries.tools import project_catalogue
from triage.views.base import POST, Request, done, route
from triage.views.editing import chosen_changes, question, saved_meanwhile
from triage.views.editor_faults import with_faults


def _by_kind(rules: VariantRules) -> JsonObject:
    """Every kind of rule, even those that it has none of."""
    return {kind: [] for kind in VariantRules.key_names()} | rules.to_json()


def _in_words(kind: str, rules: JsonObject) -> tuple[str, list[str]]:
    return RULES.parts[kind].label, [rule.label for rule in VariantRules.from_json({kind: rules[kind]}).rules]


def case_variants(request: Request, key: str) -> HttpResponse:
    case = get_case(request.project, key)
    context = {
        "case": case,
        "previews": previews(case.latest.spec),
        "rules": show_rules(case.latest.spec.variants),
        "stored": _by_kind(case.latest.spec.variants),
        "blank_rows": BLANK_ROWS,
        "is_frozen": case.latest.state != State.DRAFT,
        "tools": {name: argument_types(tool) for name, tool in project_catalogue(request.project).items()},
    }
    return render(request, "variants/page.html", context)


def case_variants_try(request: Request, key: str) -> HttpResponse:
    """What the rules in the form would make. Half-written ones are no error yet."""
    spec = get_case(request.project, key).latest.spec
    try:
        rules = read_rules(request.POST, spec.variants, project_catalogue(request.project))
        found = previews(spec.replace(variants=rules))
    except InvalidInput as error:
        return with_faults(render(request, "variants/_list.html", {"unfinished": error.problems}), error)
    return with_faults(render(request, "variants/_list.html", {"previews": found}), None)


def case_variants_save(request: Request, key: str) -> HttpResponse:
    case, form = get_case(request.project, key), EditorForm(request.POST)
    latest, seen = case.latest, form.base()
    rules = read_rules(request.POST, latest.spec.variants, project_catalogue(request.project))
    if MARKER in request.POST:
        theirs = _by_kind(latest.spec.variants)
        both = Edits(opened_on(request.POST), _by_kind(rules), theirs, ticks=frozenset(theirs))
        taken = chosen_changes(request, both)
        if taken is None:
            return saved_meanwhile(request, both, {kind: _in_words(kind, theirs) for kind in both.changed})
        rules = VariantRules.from_json(both.mine | taken)
        if request.htmx and latest.state != State.DRAFT and "reason" not in request.POST:
            return question(render(request, "variants/_reason.html", {"version": latest}, status=409))
        # The rules go into the case as it was just read. Saving refuses if it has moved on even from that.
        seen = Base.of(latest)
    spec = latest.spec.replace(variants=rules)
    if faults := [f"{one.rule.label}: {one.fault}." for one in previews(spec) if one.fault]:
        raise InvalidInput(*faults)
    version = edit_case(
        by=request.member,
        case=case,
        spec=spec,
        reason=cleaned(form)["reason"],
        base_version=seen.number,
        base_revision=seen.revision,
    )
    if version.state != State.DRAFT:
        return done(request, case.get_absolute_url(), "Nothing was changed, so there is no new version.")
    if seen.stamp != form.base().stamp:
        messages.info(request, "The case was changed while you were editing. Your variants went into it as it is now.")
    return done(request, case.get_absolute_url(), "The variants are saved in the draft, and are reviewed with it.")


def case_variants_preview(request: Request, key: str, number: int) -> HttpResponse:
    """A panel for the card of this version. It is empty if there is no rule."""
    case = get_case(request.project, key)
    return render(request, "variants/_panel.html", {"case": case, "previews": previews(get_version(case, number).spec)})


urlpatterns = [
    route("case/<key>/variants/", case_variants),
    route("case/<key>/variants/try/", case_variants_try, Role.AUTHOR, POST),
    route("case/<key>/variants/save/", case_variants_save, Role.AUTHOR, POST),
    route("case/<key>/v<int:number>/variants/", case_variants_preview),
]
