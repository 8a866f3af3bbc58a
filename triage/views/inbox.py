"""What waits for my review, one at a time or several at once."""

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.bulk import approve_cases
from triage.forms.base import cleaned
from triage.forms.case_list import BatchForm
from triage.models.people import Role
from triage.queries.dead_ends import stuck_changes
from triage.queries.inbox import batch_for, inbox_item, inbox_of
from triage.queries.people import members_of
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
        return report(request, outcome, "Approved", request.get_full_path(), " Each has its own recorded review.")
    proposals, imported = batch_for(request.member), "imported" in request.GET
    page = page_of(request, proposals.filter(case__provenance="imported") if imported else proposals, CARDS_A_PAGE)
    items = [inbox_item(request.member, proposal) for proposal in page.rows]
    return render(request, "reviews/batch.html", {"page": page, "items": items, "imported": imported})


urlpatterns = [
    route("reviews/", reviews),
    route("reviews/several/", reviews_batch, Role.REVIEWER, BOTH),
]
