"""One action on many cases. Each case goes through the ordinary action in its own transaction, under every rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.http import Http404

from triage.actions.cases import assign_case, tag_case
from triage.actions.progress import UNWATCHED, Progress
from triage.actions.repairs import repair_in_force
from triage.actions.reviews import review_case, submit_case
from triage.core.errors import Conflict, InvalidInput, Refusal, TooLarge
from triage.core.text import counted, shorten
from triage.models.cases import Case
from triage.models.people import Member, Role
from triage.models.reviews import Review
from triage.queries.cases import get_case
from triage.queries.people import member_named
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


def in_words(outcome: BulkResult, verb: str, note: str, most: int) -> tuple[str, list[str]]:
    """What was done, and up to `most` of the refusals."""
    refusals = [f"{key}: {shorten(why, 240)}" for key, why in outcome.refused.items()]
    if (more := len(refusals) - most) > 0:
        refusals[most:] = [f"And {more:,} more could not be {verb.lower()}."]
    same = f" {len(outcome.unchanged):,} needed no change." if outcome.unchanged else ""
    return f"{verb} {counted(len(outcome.done), 'case')}.{same}{note if outcome.done else ''}", refusals


def check_picks(picks: Sequence[Pick]) -> None:
    if not picks:
        raise InvalidInput("No case is chosen. Choose at least one.")
    if len(picks) > MAX_CASES:
        raise TooLarge(f"That is {len(picks):,} cases, and {MAX_CASES:,} is the most at once. Narrow the choice.")


def _each(
    by: Member,
    role: Role,
    picks: Sequence[Pick],
    act: Callable[[Case, int | None], bool],
    progress: Progress = UNWATCHED,
) -> BulkResult:
    by.require(role)
    check_picks(picks)
    distinct, earlier = list(dict.fromkeys(picks)), progress.checkpoint
    outcome = BulkResult(**earlier.get("outcome", {}))
    for place in range(earlier.get("next", 0), len(distinct)):
        key, version = distinct[place]
        progress.report("Going through the cases", place, len(distinct))
        try:
            case = get_case(by.project, key)
        except Http404 as missing:
            outcome.refused[key] = str(missing)
            continue
        with progress.step():
            try:
                (outcome.done if act(case, version) else outcome.unchanged).append(key)
            except (Refusal, Http404) as refusal:
                outcome.refused[key] = str(refusal)
            progress.keep(next=place + 1, outcome=vars(outcome))
    return outcome


def act_on_cases(
    *,
    by: Member,
    picks: Sequence[Pick],
    action: str,
    tags: str,
    reason: str,
    owner: str,
    progress: Progress = UNWATCHED,
) -> BulkResult:
    """As the list of cases asks: `action` is submit, assign, tag or untag, and commas part the `tags`."""
    if action == "submit":
        return submit_cases(by=by, picks=picks, progress=progress)
    if action == "assign":
        member = member_named(by.project, owner) if owner else None
        return assign_cases(by=by, picks=picks, owner=member, progress=progress)
    add, remove = (tags.split(","), []) if action == "tag" else ([], tags.split(","))
    return tag_cases(by=by, picks=picks, add=add, remove=remove, reason=reason, progress=progress)


def tag_cases(
    *,
    by: Member,
    picks: Sequence[Pick],
    add: Sequence[str] = (),
    remove: Sequence[str] = (),
    reason: str = "",
    progress: Progress = UNWATCHED,
) -> BulkResult:
    added, removed = ([tag.strip() for tag in tags if tag.strip()] for tags in (add, remove))
    if not added and not removed:
        raise InvalidInput("Name a tag to add or remove.")

    def tag(case: Case, number: int | None) -> bool:
        return tag_case(by=by, case=case, add=added, remove=removed, reason=reason, number=number)

    return _each(by, Role.AUTHOR, picks, tag, progress)


def assign_cases(
    *, by: Member, picks: Sequence[Pick], owner: Member | None, progress: Progress = UNWATCHED
) -> BulkResult:
    return _each(by, Role.AUTHOR, picks, lambda case, _: assign_case(by=by, case=case, owner=owner), progress)


def submit_cases(*, by: Member, picks: Sequence[Pick], progress: Progress = UNWATCHED) -> BulkResult:
    def submit(case: Case, number: int | None) -> bool:
        return bool(submit_case(by=by, case=case, number=number))

    return _each(by, Role.AUTHOR, picks, submit, progress)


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
