"""Submitting, approving and disputing. Every action here holds the case's lock."""

from django.db import transaction
from django.utils import timezone

from triage.actions.admission import admit_if_safe
from triage.actions.audit import record
from triage.actions.cases import close_proposal, close_version, latest_to_change, save_case
from triage.actions.comments import reply_in_dispute
from triage.actions.locks import lock
from triage.core.cases.slips import slips_in
from triage.core.errors import Conflict, InvalidInput
from triage.models.cases import Case, State, Version
from triage.models.people import Member, Role
from triage.models.projects import TeamSize
from triage.models.reviews import Ending, Kind, Proposal, Review, Status
from triage.queries.admission import admission_of
from triage.queries.cases import get_version
from triage.queries.dead_ends import dead_end
from triage.queries.proof import repairer_of
from triage.queries.recent_results import last_result
from triage.queries.reviews import ReviewTally, tally


@transaction.atomic
def submit_case(*, by: Member, case: Case, number: int | None = None) -> Version:
    by.require(Role.AUTHOR)
    version = latest_to_change(case, number)
    if version.state != State.DRAFT:
        raise Conflict(f"Version {version.number} is not a draft: it is {State(version.state).label.lower()}.")
    if gaps := version.spec.gaps + slips_in(version.spec):
        raise InvalidInput(*(f"{case.key} cannot be submitted: {gap}." for gap in gaps))
    if by.project.team_size == TeamSize.PAIR and version.last_editor_id != by.user_id:
        raise Conflict(f"In a pair, submitting is the last editor's signature, so {version.last_editor} must do it.")
    Proposal.objects.create(case=case, version=version, kind=Kind.VERSION, proposed_by=by.user, reason=version.reason)
    version.state = State.IN_REVIEW
    version.save(update_fields=["state"])
    save_case(case)
    record(by, "case.submitted", case.key, version=version.number)
    admit_if_safe(version)
    return version


@transaction.atomic
def review_case(
    *,
    by: Member,
    case: Case,
    number: int,
    verdict: str,
    comment: str = "",
    kind: str = Kind.VERSION,
    proposal_id: int | None = None,
    past_hole: str | None = None,
) -> None:
    """Approve or dispute a version, or the retirement or known failure that is proposed for it.

    `proposal_id` is the proposal that the reviewer read, in case another has taken its place.
    `past_hole` is the reason for approving although the proof has a hole. It is None where none is asked for, as
    in the API; a blank one does not get past a hole.
    """
    by.require(Role.REVIEWER)
    latest_to_change(case)
    proposal = _under_review(case, get_version(case, number), kind)
    if proposal_id not in (None, proposal.pk):
        raise Conflict("The proposal that you read was replaced by another. Reload the card.")
    if verdict == Review.DISPUTE and not comment.strip():
        raise InvalidInput("A dispute needs a comment: say what is wrong, so that the author can answer it.")
    standing = tally(proposal, by.project.team_size)
    if refusal := _why_not(by, standing, verdict):
        raise Conflict(refusal)
    if verdict == Review.APPROVE and by.user_id in standing.barred:
        _withdraw_dispute(by, proposal, comment)
        return
    past_hole = _reason_past_hole(by, proposal, past_hole) if verdict == Review.APPROVE else ""
    for each in (proposal, *_riding_marks(by, proposal, verdict)):
        _add_review(by, each, verdict, comment.strip(), past_hole if each is proposal else "")
        _settle_state(by, each)


def _under_review(case: Case, version: Version, kind: str) -> Proposal:
    if version.pk not in (case.latest.pk, case.in_force_id):
        raise Conflict(f"Version {version.number} was superseded. Review version {case.latest.number} instead.")
    live = (Status.OPEN, Status.ACCEPTED) if kind == Kind.VERSION else (Status.OPEN,)
    proposal = version.proposals.filter(kind=kind, status__in=live).first()
    if version.state == State.DRAFT:
        raise Conflict(f"Version {version.number} is a draft. It can be reviewed once it is submitted.")
    if proposal is None:
        raise Conflict(f"No {Kind(kind).label.lower()} is waiting for review at version {version.number}.")
    proposal.case = version.case = case
    return proposal


def _why_not(by: Member, standing: ReviewTally, verdict: str) -> str | None:
    proposal = standing.proposal
    if verdict == Review.DISPUTE:
        mine = standing.standing_review_of(by.user)
        return "You are disputing this already." if mine and mine.is_open_dispute else None
    if refusal := standing.why_not_approve(by.user):
        return f"{refusal} {dead_end(standing, by.project)}".strip() if proposal.status == Status.OPEN else refusal
    needs_evidence = proposal.kind == Kind.VERSION and proposal.status == Status.OPEN
    if needs_evidence and not admission_of(proposal.version).allows_approval:
        return "This case came from triage, and has not been seen to fail on the current agent. Run it, or waive that."
    return None


def _withdraw_dispute(by: Member, proposal: Proposal, comment: str) -> None:
    """A writer cannot approve, so their approval only ends their own dispute."""
    dispute = proposal.reviews.get(reviewer=by.user, ending=Ending.STANDING)
    if comment.strip():
        reply_in_dispute(by=by, dispute=dispute, text=comment)
    dispute.ending, dispute.ended_at = Ending.CHANGED, timezone.now()
    dispute.save()
    record(by, "dispute.withdrawn", proposal.case.key, version=proposal.version.number)
    _settle_state(by, proposal)


def _reason_past_hole(by: Member, proposal: Proposal, reason: str | None) -> str:
    """The reason to keep with an approval. Refuses one that may not get past a hole in the proof."""
    is_required = by.project.requires_proof
    if proposal.kind != Kind.VERSION or proposal.status != Status.OPEN or (reason is None and not is_required):
        return ""
    proof = repairer_of(proposal.version).proof
    if proof.holds:
        return ""
    if is_required:
        raise Conflict(f"{proof.headline}, and this project approves only a version whose proof holds. Repair it.")
    if reason is None or not reason.strip():
        raise Conflict(f"{proof.headline}. Repair it, or say on its card why you approve it as it is.")
    return reason.strip()


def _riding_marks(by: Member, proposal: Proposal, verdict: str) -> list[Proposal]:
    """Approving a version approves the known-failure mark that was submitted with it."""
    if proposal.kind != Kind.VERSION or verdict != Review.APPROVE:
        return []
    marks = list(proposal.version.proposals.filter(with_version=True, status=Status.OPEN))
    for mark in marks:
        mark.case = proposal.case
    tallies = (tally(mark, by.project.team_size) for mark in marks)
    return [t.proposal for t in tallies if by.user_id not in t.barred and not t.standing_review_of(by.user)]


def _add_review(by: Member, proposal: Proposal, verdict: str, comment: str, past_hole: str) -> None:
    earlier = proposal.reviews.filter(reviewer=by.user, ending=Ending.STANDING)
    # Who approved an accepted change is history; a later dispute is added beside it.
    if proposal.status == Status.ACCEPTED and verdict == Review.DISPUTE:
        earlier.update(ending=Ending.SIGNED, ended_at=timezone.now())
    else:
        earlier.update(ending=Ending.CHANGED, ended_at=timezone.now())
    Review.objects.create(proposal=proposal, reviewer=by.user, verdict=verdict, comment=comment, past_hole=past_hole)
    action = "approval_given" if verdict == Review.APPROVE else "disputed"
    facts = {"past_hole": True} if past_hole else {}
    record(by, f"{proposal.kind}.{action}", proposal.case.key, version=proposal.version.number, **facts)


def _settle_state(by: Member, proposal: Proposal) -> None:
    """Bring a proposal, its version and its case in line with the reviews that stand."""
    standing, case, version = tally(proposal, by.project.team_size), proposal.case, proposal.version
    if proposal.status == Status.OPEN and standing.is_met and _may_take_effect(by, proposal):
        _accept(by, proposal)
    if proposal.kind == Kind.VERSION:
        undisputed = State.APPROVED if version.approved_at else State.IN_REVIEW
        version.state = State.DISPUTED if standing.disputes else undisputed
        version.save()
        case.latest = version if version.pk == case.latest.pk else case.latest
    if proposal.status == Status.OPEN:
        # It does not count as changed: moving up a list would tell a reviewer that a dispute had just been settled.
        case.state = case.latest.state
        case.save(update_fields=["state"])
    else:
        save_case(case)


def _may_take_effect(by: Member, proposal: Proposal) -> bool:
    if proposal.kind == Kind.VERSION:
        # Approvals from before a proof was required must not put it in force when a dispute is dismissed.
        return not by.project.requires_proof or repairer_of(proposal.version).proof.holds
    # A mark on a version that is still in review waits for it, or it would excuse the version in force.
    return proposal.version_id == proposal.case.in_force_id


def _accept(by: Member, proposal: Proposal) -> None:
    case, version = proposal.case, proposal.version
    proposal.status, proposal.accepted_at = Status.ACCEPTED, timezone.now()
    proposal.accepted_under = by.project.team_size
    proposal.save()
    record(by, f"{proposal.kind}.approved", case.key, version=version.number, team_size=proposal.accepted_under)
    if proposal.kind == Kind.KNOWN_FAILURE:
        case.mark = proposal
    elif proposal.kind == Kind.RETIREMENT:
        _retire(case, proposal)
    else:
        if case.in_force:
            _carry_over_proposals(by, case.in_force, version)
            close_version(case.in_force, State.SUPERSEDED)
        case.in_force, version.approved_at = version, proposal.accepted_at
        last = last_result(version)
        case.last_verdict = last.result.overall if last else ""
        for mark in version.proposals.filter(kind=Kind.KNOWN_FAILURE, status=Status.OPEN):
            mark.case = case
            _settle_state(by, mark)


def _carry_over_proposals(by: Member, old: Version, new: Version) -> None:
    """A retirement or a known failure is proposed for the case, so it goes on waiting when a new version is approved.

    Its disputes stand. Its approvals do too, unless the case now tests something else or weighs differently.
    """
    is_alike = (old.fingerprint, old.spec.severity) == (new.fingerprint, new.spec.severity)
    for proposal in old.proposals.filter(status=Status.OPEN):
        proposal.version, proposal.with_version = new, False
        proposal.save(update_fields=["version", "with_version"])
        if not is_alike:
            approvals = proposal.reviews.filter(verdict=Review.APPROVE, ending=Ending.STANDING)
            approvals.update(ending=Ending.REPLACED, ended_at=timezone.now())
        record(by, f"{proposal.kind}.carried_over", new.case.key, version=new.number, keeps_approvals=is_alike)


def _retire(case: Case, proposal: Proposal) -> None:
    if case.latest.pk != proposal.version_id:
        close_version(case.latest, State.WITHDRAWN)
    for other in case.proposals.all():
        close_proposal(other)
    case.retirement, case.latest, case.mark = proposal, proposal.version, None


@transaction.atomic
def settle_dispute(*, by: Member, dispute: Review, upheld: bool, reason: str) -> None:
    """Upheld, the change cannot go in as it is. Dismissed, it still needs its approvals."""
    by.require(Role.ADMIN)
    case = lock(dispute.proposal.case)
    proposal = lock(dispute).proposal
    proposal.case = case
    if not dispute.is_open_dispute:
        raise Conflict("This dispute has ended already.")
    if not tally(proposal, by.project.team_size).may_settle(by, dispute):
        raise Conflict("You are a party to this dispute. Another admin must settle it.")
    if not reason.strip():
        raise InvalidInput("Give a reason for the settlement.")
    dispute.ending, dispute.ended_at = Ending.UPHELD if upheld else Ending.DISMISSED, timezone.now()
    dispute.settled_by, dispute.settlement = by.user, reason.strip()
    dispute.save()
    record(by, f"dispute.{dispute.ending}", case.key, version=proposal.version.number)
    if upheld and proposal.status == Status.OPEN:
        close_proposal(proposal)
    else:
        _settle_state(by, proposal)
