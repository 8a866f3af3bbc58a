"""Where a proposal stands, and who may still review it."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from triage.models.cases import Case, State
from triage.models.people import Member, User
from triage.models.projects import Project, TeamSize
from triage.models.reviews import Ending, Kind, Proposal, Review, Status
from triage.queries.lookup import one


@dataclass(frozen=True)
class Tally:
    proposal: Proposal
    reviews: list[Review]
    #: Ids of the people who wrote the change.
    authors: frozenset[int]
    #: Ids of the people whose approval does not count.
    barred: frozenset[int]
    #: The people who have signed it so far.
    signers: list[User]
    needed: int

    @property
    def disputes(self) -> list[Review]:
        return [review for review in self.reviews if review.blocks]

    @property
    def is_met(self) -> bool:
        return len(self.signers) >= self.needed and not self.disputes

    def standing_review_of(self, user: User) -> Review | None:
        return next((r for r in self.reviews if r.reviewer_id == user.pk and r.ending == Ending.STANDING), None)

    def why_not_approve(self, user: User) -> str | None:
        mine = self.standing_review_of(user)
        if mine and mine.is_open_dispute:
            return None  # approving is how a reviewer ends their own dispute
        if user.pk in self.barred:
            return "You wrote this change, so others must approve it."
        if mine:
            return "You have approved this already, and one person counts once."
        return None if self.proposal.status == Status.OPEN else "This is approved already."


def tally(proposal: Proposal, team_size: str) -> Tally:
    """Under the project's policy now, or the one that it was accepted under."""
    size, version = proposal.accepted_under or team_size, proposal.version
    is_version = proposal.kind == Kind.VERSION
    last = version.last_editor_id if is_version else proposal.proposed_by_id
    authors = frozenset(user.pk for user in version.editors.all()) if is_version else frozenset({last})
    barred = {TeamSize.TEAM: authors, TeamSize.PAIR: frozenset({last})}.get(TeamSize(size), frozenset())
    reviews = list(proposal.reviews.all())
    approvals = (r for r in reviews if r.verdict == Review.APPROVE and r.ending in (Ending.STANDING, Ending.SIGNED))
    signers = list(dict.fromkeys(review.reviewer for review in approvals if review.reviewer_id not in barred))
    if size == TeamSize.PAIR and proposal.proposed_by_id == last:
        signers.insert(0, proposal.proposed_by)
    return Tally(proposal, reviews, authors, barred, signers, 1 if size == TeamSize.SOLO else 2)


def with_reviews(proposals: QuerySet[Proposal]) -> QuerySet[Proposal]:
    """Loads all that `tally` reads."""
    related = proposals.select_related("version", "proposed_by", "owner", "successor")
    return related.prefetch_related("reviews__reviewer", "reviews__settled_by", "version__editors")


def proposals_of(case: Case) -> QuerySet[Proposal]:
    return with_reviews(case.proposals.order_by("id"))


def open_proposals(project: Project) -> QuerySet[Proposal]:
    """What can be reviewed now. A mark that rides with a version is reviewed as part of it."""
    proposals = Proposal.objects.filter(case__project=project, status=Status.OPEN)
    riding = Q(with_version=True, version__approved_at=None)
    return proposals.exclude(riding).exclude(version__state=State.DRAFT).order_by("id")


def waiting_for(member: Member) -> QuerySet[Proposal]:
    """Open proposals that this person may approve and has not reviewed."""
    user, size = member.user, member.project.team_size
    if not member.can_review:
        return Proposal.objects.none()
    mine = Review.objects.filter(reviewer=user, ending=Ending.STANDING).values("proposal")
    proposals = open_proposals(member.project).exclude(pk__in=mine)
    if size == TeamSize.SOLO:
        return proposals
    edited = Q(version__editors=user) if size == TeamSize.TEAM else Q(version__last_editor=user)
    return proposals.exclude(Q(kind=Kind.VERSION) & edited).exclude(~Q(kind=Kind.VERSION) & Q(proposed_by=user))


def disputes_in(project: Project) -> QuerySet[Review]:
    disputes = Review.objects.filter(proposal__case__project=project, verdict=Review.DISPUTE)
    return disputes.select_related("reviewer", "proposal__case", "proposal__version")


def open_disputes(project: Project) -> QuerySet[Review]:
    return disputes_in(project).filter(ending=Ending.STANDING)


def get_dispute(project: Project, pk: int) -> Review:
    return one(disputes_in(project), "such dispute", pk=pk)
