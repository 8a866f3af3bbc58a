"""One action on many cases. Each case goes through the ordinary action in its own transaction, under every rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.http import Http404

from triage.actions.cases import assign_case, tag_case
from triage.actions.repairs import repair_in_force
from triage.actions.reviews import review_case, submit_case
from triage.core.errors import Conflict, InvalidInput, Refusal, TooLarge
from triage.models.cases import Case
from triage.models.people import Member, Role
from triage.models.reviews import Review
from triage.queries.cases import get_case
from triage.queries.reviews import open_disputes

MAX_CASES = 1000
#: Finding a card's repairs takes many proofs.
MAX_REPAIRS = 50


class Pick(NamedTuple):
    key: str
    #: The version that the person saw. With none, the newest is taken.
    version: int | None = None


@dataclass
class BulkResult:
    done: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    #: Why, by the case's id.
    refused: dict[str, str] = field(default_factory=dict)


def _each(by: Member, role: Role, picks: Sequence[Pick], act: Callable[[Case, int | None], bool]) -> BulkResult:
    by.require(role)
    if not picks:
        raise InvalidInput("No case is chosen. Choose at least one.")
    if len(picks) > MAX_CASES:
        raise TooLarge(f"That is {len(picks):,} cases, and {MAX_CASES:,} is the most at once. Narrow the choice.")
    outcome = BulkResult()
    for key, version in dict.fromkeys(picks):
        try:
            changed = act(get_case(by.project, key), version)
            (outcome.done if changed else outcome.unchanged).append(key)
        except (Refusal, Http404) as refusal:
            outcome.refused[key] = str(refusal)
    return outcome


def tag_cases(
    *, by: Member, picks: Sequence[Pick], add: Sequence[str] = (), remove: Sequence[str] = (), reason: str = ""
) -> BulkResult:
    added, removed = ([tag.strip() for tag in tags if tag.strip()] for tags in (add, remove))
    if not added and not removed:
        raise InvalidInput("Name a tag to add or remove.")

    def tag(case: Case, number: int | None) -> bool:
        return tag_case(by=by, case=case, add=added, remove=removed, reason=reason, number=number)

    return _each(by, Role.AUTHOR, picks, tag)


def assign_cases(*, by: Member, picks: Sequence[Pick], owner: Member | None) -> BulkResult:
    return _each(by, Role.AUTHOR, picks, lambda case, _: assign_case(by=by, case=case, owner=owner))


def submit_cases(*, by: Member, picks: Sequence[Pick]) -> BulkResult:
    return _each(by, Role.AUTHOR, picks, lambda case, number: bool(submit_case(by=by, case=case, number=number)))


def approve_cases(*, by: Member, picks: Sequence[Pick], comment: str = "", stop_at_holes: bool = False) -> BulkResult:
    """Each is a review of its own, of the very version that the reviewer read.

    With `stop_at_holes`, one whose proof has a hole is refused, since that takes a reason of its own.
    """
    past_hole = "" if stop_at_holes else None

    def approve(case: Case, number: int | None) -> bool:
        if number is None:
            raise InvalidInput("Say which version you read.")
        if open_disputes(by.project).filter(reviewer=by.user, proposal__case=case).exists():
            raise Conflict("You are disputing this case. To end that, approve it on its card.")
        review_case(by=by, case=case, number=number, verdict=Review.APPROVE, comment=comment, past_hole=past_hole)
        return True

    return _each(by, Role.REVIEWER, picks, approve)


def repair_cases(*, by: Member, picks: Sequence[Pick], reason: str = "") -> BulkResult:
    """Each approved card gets a new version, which goes through review."""
    if len(picks) > MAX_REPAIRS:
        raise TooLarge(f"That is {len(picks):,} cases, and {MAX_REPAIRS} is the most to repair at once.")

    def repair(case: Case, number: int | None) -> bool:
        return repair_in_force(by=by, case=case, number=number, reason=reason) is not None

    return _each(by, Role.AUTHOR, picks, repair)
