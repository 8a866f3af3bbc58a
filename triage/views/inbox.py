"""What waits for my review, one at a time or several at once."""

from collections import Counter

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.bulk import BulkResult, approve_cases
from triage.core.text import counted
from triage.forms.base import cleaned
from triage.forms.case_list import BatchForm
from triage.models.cases import State
from triage.models.people import Role
from triage.queries.dead_ends import stuck_changes
from triage.queries.house_rules import rules_in_force
from triage.queries.inbox import batch_for, inbox_item, inbox_of
from triage.queries.people import members_of
from triage.queries.tools import project_catalogue
from triage.views.base import BOTH, CARDS_A_PAGE, Request, page_of, route
from triage.views.case_list import report
from triage.views.disputes import disputes_context


def reviews(request: Request) -> HttpResponse:
    page = page_of(request, inbox_of(request.member))
    people = list(members_of(request.project))
    context = {
        "page": page,
        "people": people,
        "stuck": stuck_changes(request.project, people),
        "items": [inbox_item(request.member, proposal) for proposal in page.rows],
        **disputes_context(request, first=10),
    }
    return render(request, "reviews/inbox.html", context)


def reviews_batch(request: Request) -> HttpResponse:
    if request.method == "POST":
        outcome = approve_cases(by=request.member, stop_at_holes=True, **cleaned(BatchForm(request.POST)))
        said = _approvals_in_words(request, outcome)
        return report(request, outcome, "Approved", request.get_full_path(), said=said)
    imported = "imported" in request.GET
    page = page_of(request, batch_for(request.member, only_imported=imported), CARDS_A_PAGE)
    items = [inbox_item(request.member, proposal) for proposal in page.rows]
    context = {
        "page": page,
        "items": items,
        "imported": imported,
        "house_rules": rules_in_force(request.project),
        "catalogue": project_catalogue(request.project),
    }
    return render(request, "reviews/batch.html", context)


def _approvals_in_words(request: Request, outcome: BulkResult) -> str:
    """One person's approval may be the last that a case needs, or not."""
    states = Counter(request.project.cases.filter(key__in=outcome.done).values_list("state", flat=True))
    approved, disputed = states[State.APPROVED], states[State.DISPUTED]
    sentences = []
    if approved:
        sentences.append(f"Approved {counted(approved, 'case')}.")
    if waiting := len(outcome.done) - approved - disputed:
        verb = "waits" if waiting == 1 else "wait"
        sentences.append(f"{counted(waiting, 'case')} still {verb} for another review.")
    if disputed:
        verb = "is" if disputed == 1 else "are"
        sentences.append(f"{counted(disputed, 'case')} {verb} held by a dispute.")
    return " ".join([f"Recorded your {counted(len(outcome.done), 'review')}.", *sentences])


urlpatterns = [
    route("reviews/", reviews),
    route("reviews/several/", reviews_batch, Role.REVIEWER, BOTH),
]
