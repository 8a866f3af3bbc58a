from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.reviews import review_case, settle_dispute, submit_case
from triage.forms.base import cleaned
from triage.forms.reviews import ReviewForm, SettlementForm, VersionForm
from triage.models.cases import State, Version
from triage.models.people import Role
from triage.models.reviews import Kind, Review, Status
from triage.queries.cases import get_case
from triage.queries.reviews import Tally, get_dispute, open_disputes, proposals_of, tally, waiting_for, with_reviews
from triage.views.base import POST, Request, done, page_of, route


@dataclass(frozen=True)
class Panel:
    """One proposal, as one person sees it on the card."""

    tally: Tally
    #: Whether it takes reviews now.
    is_live: bool
    why_not_approve: str | None
    may_settle: bool


def review_context(request: Request, version: Version) -> dict[str, Any]:
    case, panels = version.case, []
    for proposal in proposals_of(case):
        is_open = proposal.status == Status.OPEN
        if not (proposal.version_id == version.pk if proposal.kind == Kind.VERSION else is_open):
            continue
        standing = tally(proposal, request.project.team_size)
        rides = proposal.with_version and not proposal.version.approved_at
        in_force = proposal.version_id == case.in_force_id and not case.retirement_id
        is_live = (is_open or in_force) and not rides and proposal.version.state != State.DRAFT
        is_party = request.user.pk in {proposal.proposed_by_id, *standing.authors}
        panels.append(
            Panel(standing, is_live, standing.why_not_approve(request.user), request.member.is_admin and not is_party)
        )
    return {"panels": sorted(panels, key=lambda panel: panel.tally.proposal.kind != Kind.VERSION)}


def reviews(request: Request) -> HttpResponse:
    page = page_of(request, with_reviews(waiting_for(request.member)).select_related("case"))
    tallies = [tally(proposal, request.project.team_size) for proposal in page.rows]
    context = {"page": page, "tallies": tallies, "disputes": open_disputes(request.project)[:50]}
    return render(request, "reviews/inbox.html", context)


def case_submit(request: Request, key: str) -> HttpResponse:
    case = get_case(request.project, key)
    submit_case(by=request.member, case=case, number=cleaned(VersionForm(request.POST))["version"])
    return done(request, case.get_absolute_url(), "Submitted for review.")


def case_review(request: Request, key: str) -> HttpResponse:
    case, values = get_case(request.project, key), cleaned(ReviewForm(request.POST))
    review_case(
        by=request.member, case=case, number=values.pop("version"), proposal_id=values.pop("proposal"), **values
    )
    said = "approval" if values["verdict"] == Review.APPROVE else "dispute"
    return done(request, case.get_absolute_url(), f"Your {said} was recorded.")


def dispute_settle(request: Request, pk: int) -> HttpResponse:
    dispute = get_dispute(request.project, pk)
    settle_dispute(by=request.member, dispute=dispute, **cleaned(SettlementForm(request.POST)))
    return done(request, dispute.proposal.case.get_absolute_url(), "The dispute is settled.")


urlpatterns = [
    route("reviews/", reviews),
    route("case/<key>/submit/", case_submit, Role.AUTHOR, POST),
    route("case/<key>/review/", case_review, Role.REVIEWER, POST),
    route("disputes/<int:pk>/settle/", dispute_settle, Role.ADMIN, POST),
]
