"""A dispute from its start to its end."""

from dataclasses import dataclass

from triage.core.errors import Forbidden
from triage.models.cases import Version
from triage.models.people import Member
from triage.models.reviews import Ending, Kind, Review
from triage.queries.reviews import get_dispute, tally, unseen_by


@dataclass(frozen=True)
class Story:
    dispute: Review
    may_settle: bool
    #: The approval with which its reviewer ended it.
    approval: Review | None
    #: The version that took the disputed one's place.
    replacement: Version | None
    #: Its reviewer wrote the change, and so can withdraw the dispute but not approve.
    is_by_writer: bool = False


def story_of(member: Member, pk: int) -> Story:
    # Asked before the dispute is looked for, so that a hidden approval gets the same answer.
    if not member.is_admin and unseen_by(member).filter(reviews=pk).exists():
        raise Forbidden("Give your own verdict on this change first. The other reviews show after that.")
    dispute = get_dispute(member.project, pk)
    standing = tally(dispute.proposal, member.project.team_size)
    later = (r for r in standing.reviews if r.reviewer_id == dispute.reviewer_id and r.pk > dispute.pk)
    approvals = (review for review in later if review.verdict == Review.APPROVE)
    approval = next(approvals, None) if dispute.ending == Ending.CHANGED else None
    is_by_writer = dispute.reviewer_id in standing.barred
    return Story(dispute, standing.may_settle(member, dispute), approval, _replacement(dispute), is_by_writer)


def _replacement(dispute: Review) -> Version | None:
    proposal = dispute.proposal
    if proposal.kind != Kind.VERSION or dispute.ending not in (Ending.REPLACED, Ending.UPHELD):
        return None
    later = proposal.case.versions.filter(number__gt=proposal.version.number).order_by("number")
    # A version in force gives way only to an approved one.
    return (later.filter(approved_at__isnull=False) if proposal.version.approved_at else later).first()
