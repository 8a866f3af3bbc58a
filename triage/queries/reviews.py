"""Where a proposal stands, and who may still review it."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from triage.models.cases import Case, State, Version
from triage.models.people import Member, User
from triage.models.projects import Project, TeamSize
from triage.models.reviews import Ending, Kind, Proposal, Review, Status
from triage.queries.lookup import one


@dataclass(frozen=True)
class ReviewTally:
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

    @property
    def _awaits_confirmation(self) -> bool:
        """The team became smaller after the approvals were given, and they are now enough."""
        proposal = self.proposal
        waits_for_version = proposal.kind == Kind.KNOWN_FAILURE and not proposal.version.approved_at
        return self.is_met and proposal.status == Status.OPEN and not waits_for_version

    def is_hidden_from(self, member: Member) -> bool:
        """Whether it has verdicts that this person may not see yet. A mark that rides with a version shares its."""
        proposal = self.proposal
        if proposal.status != Status.OPEN:
            return False
        if proposal.with_version and not proposal.version.approved_at:
            return unseen_by(member).filter(version=proposal.version_id, reviews__isnull=False).exists()
        if not self.reviews:
            return False
        if hasattr(proposal, "is_unseen"):  # a list asked for all its rows at once
            return bool(proposal.is_unseen)
        return unseen_by(member).filter(pk=proposal.pk).exists()

    def may_settle(self, member: Member, dispute: Review) -> bool:
        parties = {dispute.reviewer_id, self.proposal.proposed_by_id, *self.authors}
        return member.is_admin and member.user_id not in parties

    def standing_review_of(self, user: User) -> Review | None:
        return next((r for r in self.reviews if r.reviewer_id == user.pk and r.ending == Ending.STANDING), None)

    def why_not_approve(self, user: User) -> str | None:
        mine = self.standing_review_of(user)
        if mine and mine.is_open_dispute:
            return None  # approving is how a reviewer ends their own dispute
        if user.pk in self.barred:
            return "You wrote this change, or part of it, so others must approve it."
        if mine and not self._awaits_confirmation:
            return "You have approved this already, and one person counts once."
        return None if self.proposal.status == Status.OPEN else "This is approved already."


def tally(proposal: Proposal, team_size: str) -> ReviewTally:
    """Under the project's policy now, or the one that it was accepted under."""
    size, version = proposal.accepted_under or team_size, proposal.version
    is_version = proposal.kind == Kind.VERSION
    last = version.last_editor_id if is_version else proposal.proposed_by_id
    editors = list(version.editors.all()) if is_version else []
    authors = frozenset(user.pk for user in editors) if is_version else frozenset({last})
    barred = {TeamSize.TEAM: authors, TeamSize.PAIR: frozenset({last})}.get(TeamSize(size), frozenset())
    reviews = list(proposal.reviews.all()) if proposal.pk else []
    approvals = (r for r in reviews if r.verdict == Review.APPROVE and r.ending in (Ending.STANDING, Ending.SIGNED))
    signers = list(dict.fromkeys(review.reviewer for review in approvals if review.reviewer_id not in barred))
    if size == TeamSize.PAIR and proposal.proposed_by_id == last:
        signers.insert(0, proposal.proposed_by)
    return ReviewTally(proposal, reviews, authors, barred, signers, 1 if size == TeamSize.SOLO else 2)


def tally_once_submitted(draft: Version) -> ReviewTally:
    proposal = Proposal(case=draft.case, version=draft, kind=Kind.VERSION, proposed_by=draft.last_editor)
    return tally(proposal, draft.case.project.team_size)


def with_reviews(proposals: QuerySet[Proposal]) -> QuerySet[Proposal]:
    """Loads all that `tally` reads."""
    related = proposals.select_related("version", "proposed_by", "owner", "successor")
    return related.prefetch_related("reviews__reviewer", "reviews__settled_by", "version__editors")


def proposals_of(case: Case) -> QuerySet[Proposal]:
    return with_reviews(case.proposals.order_by("id"))


def tallies_on(version: Version) -> list[ReviewTally]:
    """What a version's card shows: its own review, then what else is proposed for the case, or has retired it."""
    case = version.case
    others = ~Q(kind=Kind.VERSION) & Q(status=Status.OPEN) | Q(kind=Kind.RETIREMENT, status=Status.ACCEPTED)
    proposals = proposals_of(case).filter(Q(kind=Kind.VERSION, version=version) | others)
    return [tally(one, case.project.team_size) for one in sorted(proposals, key=lambda one: one.kind != Kind.VERSION)]


def open_proposals(project: Project) -> QuerySet[Proposal]:
    """What can be reviewed now. A mark that rides with a version is reviewed as part of it."""
    proposals = Proposal.objects.filter(case__project=project, status=Status.OPEN)
    # Not a join: every page counts these, and few of them are marks.
    approved = Version.objects.filter(pk=OuterRef("version"), approved_at__isnull=False)
    return proposals.filter(Q(with_version=False) | Exists(approved)).order_by("id")


def waiting_for(member: Member) -> QuerySet[Proposal]:
    """Open proposals that this person may approve and has not reviewed."""
    user, size = member.user, member.project.team_size
    if not member.can_review:
        return Proposal.objects.none()
    proposals = open_proposals(member.project).filter(~Exists(_reviews_by(user).filter(ending=Ending.STANDING)))
    if size == TeamSize.SOLO:
        return proposals
    return proposals.filter(_by_others(user, only_last_edit=size == TeamSize.PAIR))


def _by_others(user: User, *, only_last_edit: bool = False) -> Q:
    """The proposals that this person did not write."""
    edited = Version.objects.filter(pk=OuterRef("version"), last_editor=user)
    edits = Version.editors.through.objects.filter(version=OuterRef("version"), user=user)
    is_version, wrote_it = Q(kind=Kind.VERSION), Exists(edited if only_last_edit else edits)
    return is_version & ~wrote_it | ~is_version & ~Q(proposed_by=user)


def _reviews_by(user: User) -> QuerySet[Review]:
    return Review.objects.filter(proposal=OuterRef("pk"), reviewer=user)


def unseen_by(member: Member) -> QuerySet[Proposal]:
    """Open proposals whose verdicts are hidden from this person. Blind review is decided here, and nowhere else.

    A reviewer sees the others' verdicts after giving their own. A writer sees them at once, to answer them.
    """
    if not (member.project.blind_review and member.can_review):
        return Proposal.objects.none()
    return open_proposals(member.project).filter(_by_others(member.user), ~Exists(_reviews_by(member.user)))


def next_waiting(member: Member, after: int) -> Proposal | None:
    """The proposal that follows this one in the inbox, going round to the start."""
    others = waiting_for(member).exclude(pk=after).select_related("case")
    return others.filter(pk__gt=after).first() or others.first()


def baseline_of(version: Version) -> Version | None:
    """What a version is compared with: the last approved one before it, or else the one before it."""
    earlier = version.case.versions.filter(number__lt=version.number).order_by("-number")
    return earlier.filter(approved_at__isnull=False).first() or earlier.first()


def reasons_for(version: Version, versions: Iterable[Version]) -> list[str]:
    """Oldest first. A version that replaced one in review holds that one's changes, and so needs its reason too.

    `versions` are those of its case to look among.
    """
    reasons = [version.reason]
    for earlier in sorted(versions, key=lambda one: -one.number):
        if earlier.number >= version.number:
            continue
        if earlier.approved_at or earlier.state == State.WITHDRAWN:
            break
        if not any(earlier.reason in reason for reason in reasons):
            reasons.insert(0, earlier.reason)
    return reasons


def disputes_in(project: Project) -> QuerySet[Review]:
    disputes = Review.objects.filter(proposal__case__project=project, verdict=Review.DISPUTE)
    related = disputes.select_related("reviewer", "settled_by", "proposal__case", "proposal__version")
    return related.defer("proposal__case__search_text", "proposal__version__body")


def disputes_seen_by(member: Member, *, ended: bool = False, to_settle: bool = False) -> QuerySet[Review]:
    """`to_settle` lets an admin look at those on changes that they have not reviewed."""
    disputes = disputes_in(member.project)
    if not (to_settle and member.is_admin):
        disputes = disputes.filter(~Exists(unseen_by(member).filter(pk=OuterRef("proposal"))))
    return (
        disputes.exclude(ending=Ending.STANDING).order_by("-id") if ended else disputes.filter(ending=Ending.STANDING)
    )


def open_disputes(project: Project) -> QuerySet[Review]:
    return disputes_in(project).filter(ending=Ending.STANDING)


def count_open_disputes(member: Member) -> tuple[int, int]:
    """Those that this person may see, and those that are hidden from them."""
    on = list(open_disputes(member.project).order_by().values_list("proposal", flat=True))
    hidden = set(unseen_by(member).order_by().values_list("pk", flat=True)) if on else set()
    unseen = sum(proposal in hidden for proposal in on)
    return len(on) - unseen, unseen


def get_dispute(project: Project, pk: int) -> Review:
    return one(disputes_in(project), "such dispute", pk=pk)
