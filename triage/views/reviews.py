"""Reviewing on the card."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse

from triage.actions.reviews import review_case, submit_case
from triage.core.edits.describe import describe_changes
from triage.forms.base import cleaned
from triage.forms.reviews import APPROVE_AND_NEXT, ReviewForm, VersionForm
from triage.models.cases import Case, State, Version
from triage.models.people import Member, Role
from triage.models.reviews import Kind, Review, Status
from triage.queries.cases import get_case
from triage.queries.proof import repairer_of
from triage.queries.reviews import ReviewTally, baseline_of, next_waiting, reasons_for, tallies_on, tally_once_submitted
from triage.views.base import POST, Request, done, route


@dataclass(frozen=True)
class Panel:
    """One proposal, as one person sees it on the card."""

    tally: ReviewTally
    #: Whether it takes reviews now.
    is_live: bool
    is_hidden: bool
    why_not_approve: str | None
    #: Approving it takes a reason, since its proof has a hole.
    needs_reason: bool = False
    #: This person wrote it and disputes it, and can end that without approving.
    withdraws: bool = False


def _panel(member: Member, case: Case, standing: ReviewTally) -> Panel:
    proposal = standing.proposal
    rides = proposal.with_version and not proposal.version.approved_at
    in_force = proposal.kind == Kind.VERSION and proposal.version_id == case.in_force_id and not case.retirement_id
    is_live = (proposal.status == Status.OPEN or in_force) and not rides and proposal.version.state != State.DRAFT
    why_not = standing.why_not_approve(member.user)
    withdraws = not why_not and member.user_id in standing.barred
    could_approve = is_live and member.can_review and not why_not and not withdraws
    has_hole = False
    if could_approve and proposal.kind == Kind.VERSION and proposal.status == Status.OPEN:
        has_hole = not repairer_of(proposal.version).proof.holds
    if has_hole and member.project.requires_proof:
        why_not = "This project approves only a version whose proof holds. It needs a repair first."
    return Panel(standing, is_live, standing.is_hidden_from(member), why_not, has_hole and not why_not, withdraws)


def review_context(request: Request, version: Version) -> dict[str, Any]:
    member, baseline = request.member, baseline_of(version)
    panels = [_panel(member, version.case, standing) for standing in tallies_on(version)]
    approvable = (panel for panel in panels if panel.is_live and not panel.why_not_approve and not panel.withdraws)
    mine = next(approvable, None) if member.can_review else None
    changes = describe_changes(baseline.spec, version.spec) if baseline else []
    since_baseline = version.case.versions.filter(number__gt=baseline.number).defer("body") if baseline else []
    return {
        "panels": panels,
        "keyed_panel": mine,
        "draft_tally": tally_once_submitted(version) if version.state == State.DRAFT else None,
        "next_proposal": next_waiting(member, mine.tally.proposal.pk) if mine else None,
        "baseline": baseline,
        "changes": changes,
        "reasons": reasons_for(version, since_baseline),
        "loosenings": sum(change.loosens for change in changes),
    }


def case_submit(request: Request, key: str) -> HttpResponse:
    case = get_case(request.project, key)
    submit_case(by=request.member, case=case, number=cleaned(VersionForm(request.POST))["version"])
    return done(request, case.get_absolute_url(), "Submitted for review.")


def case_review(request: Request, key: str) -> HttpResponse:
    case, values = get_case(request.project, key), cleaned(ReviewForm(request.POST))
    pressed, number, proposal_id = values.pop("verdict"), values.pop("version"), values.pop("proposal")
    verdict = Review.DISPUTE if pressed == Review.DISPUTE else Review.APPROVE
    review_case(by=request.member, case=case, number=number, verdict=verdict, proposal_id=proposal_id, **values)
    if pressed == APPROVE_AND_NEXT:
        return _go_on(request, case, proposal_id or 0)
    mine = Review.objects.filter(proposal__case=case, reviewer=request.user).latest("id")
    if mine.verdict != verdict:
        return done(request, case.get_absolute_url(), "Your dispute was withdrawn.")
    said = "approval" if verdict == Review.APPROVE else "dispute"
    return done(request, case.get_absolute_url(), f"Your {said} was recorded.")


def _go_on(request: Request, case: Case, after: int) -> HttpResponse:
    said = f"Your approval was recorded for {case.key}."
    if following := next_waiting(request.member, after):
        return done(request, request.project.url("case", following.case.key), f"{said} This is the next.")
    return done(request, request.project.url("reviews"), f"{said} That was the last.")


urlpatterns = [
    route("case/<key>/submit/", case_submit, Role.AUTHOR, POST),
    route("case/<key>/review/", case_review, Role.REVIEWER, POST),
]
