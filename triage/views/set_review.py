from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.proposals import lift_known_failure
from triage.actions.set_review import confirm_case, keep_case
from triage.core.set_health.history import SEVERAL_VERSIONS
from triage.core.set_health.review import KEPT_DAYS, STEPS
from triage.forms.base import SEVERITIES, cleaned
from triage.forms.set_health import ConfirmForm, SeenForm
from triage.models.people import Role
from triage.queries.cases import get_case
from triage.queries.set_upkeep.last_measured import health_of
from triage.queries.set_upkeep.monthly_review import concerns_in, describer, get_step
from triage.views.base import CARDS_A_PAGE, POST, Request, done, page_of, route
from triage.views.proposals import retire_as_posted


def set_review(request: Request, kind: str = "") -> HttpResponse:
    health = health_of(request.project)
    open_steps = [step for step in STEPS if health.waiting.get(step.kind)]
    step = get_step(kind) if kind else (open_steps or STEPS)[0]
    page = page_of(request, concerns_in(request.project, step), CARDS_A_PAGE)
    at = STEPS.index(step)
    context = {
        "health": health,
        "step": step,
        "steps": [(one, health.waiting.get(one.kind, 0)) for one in STEPS],
        "following": next((one for one in (*STEPS[at + 1 :], *STEPS[:at]) if one in open_steps), None),
        "page": page,
        "items": list(map(describer(request.project), page.rows)),
        "severities": SEVERITIES,
        "several": SEVERAL_VERSIONS,
    }
    return render(request, "set_health/review.html", context)


def set_review_confirm(request: Request, key: str) -> HttpResponse:
    case = get_case(request.project, key)
    edited = confirm_case(by=request.member, case=case, **cleaned(ConfirmForm(request.POST)))
    change = f" Its new severity is in version {edited.number}, and counts once that is approved." if edited else ""
    return done(request, request.project.url("set_review", "stale"), f"{key} is stamped as reviewed.{change}")


def set_review_keep(request: Request, kind: str, key: str) -> HttpResponse:
    case, step = get_case(request.project, key), get_step(kind)
    keep_case(by=request.member, case=case, step=step, **cleaned(SeenForm(request.POST)))
    return done(request, request.project.url("set_review", kind), f"{key} stays off this list for {KEPT_DAYS} days.")


def set_review_retire(request: Request, kind: str, key: str) -> HttpResponse:
    url = request.project.url("set_review", get_step(kind).kind)
    retire_as_posted(request, key)
    return done(request, url, f"Retirement is proposed. {key} stays in force until that is approved.")


def set_review_unmark(request: Request, key: str) -> HttpResponse:
    lift_known_failure(by=request.member, case=get_case(request.project, key))
    return done(request, request.project.url("set_review", "expired"), f"The mark on {key} is lifted.")


urlpatterns = [
    route("set-health/review/", set_review),
    route("set-health/review/<kind>/", set_review),
    route("set-health/review/stale/<key>/confirm/", set_review_confirm, Role.AUTHOR, POST),
    route("set-health/review/expired/<key>/lift/", set_review_unmark, Role.AUTHOR, POST),
    route("set-health/review/<kind>/<key>/keep/", set_review_keep, Role.AUTHOR, POST),
    route("set-health/review/<kind>/<key>/retire/", set_review_retire, Role.AUTHOR, POST),
]
