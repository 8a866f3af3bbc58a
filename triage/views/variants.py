"""Writing a case's variant rules, and seeing what they make."""

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.cases import edit_case
from triage.core.cases.variants.previews import previews
from triage.core.errors import InvalidInput
from triage.core.quality.impossible_args import argument_types
from triage.forms.base import cleaned
from triage.forms.cases import EditorForm
from triage.forms.variants import BLANK_ROWS, read_rules, show_rules
from triage.models.cases import State
from triage.models.people import Role
from triage.queries.cases import get_case, get_version
from triage.queries.tools import project_catalogue
from triage.views.base import POST, Request, done, route
from triage.views.editor_faults import with_faults


def case_variants(request: Request, key: str) -> HttpResponse:
    case = get_case(request.project, key)
    context = {
        "case": case,
        "previews": previews(case.latest.spec),
        "rules": show_rules(case.latest.spec.variants),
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
    spec, seen = case.latest.spec, form.base()
    spec = spec.replace(variants=read_rules(request.POST, spec.variants, project_catalogue(request.project)))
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
