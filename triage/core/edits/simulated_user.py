"""How a case's simulated user changed."""

from collections.abc import Iterator

from triage.core.cases.case import CaseSpec
from triage.core.cases.simulated_user import SimulatedUser
from triage.core.cases.stand_in_words import PLAYERS, describe_answer, describe_user
from triage.core.edits.change import Change, Effect, loosens_if
from triage.core.edits.pairs import changed_pairs, what_happened
from triage.core.results.grading import BANS

_FIELD = "simulated_user"


def user_changes(old: CaseSpec, new: CaseSpec) -> Iterator[Change]:
    was, now = old.simulated_user, new.simulated_user
    # A longer trial is only a harder one for a ban. For any other check it is another chance.
    longer = loosens_if(not BANS.issuperset(new.expect.checks), Effect.MAY_LOOSEN)
    if was and now:
        yield from _limit_changes(was, now, longer)
        yield from _word_changes(was, now)
    elif was:
        headline = "The user no longer replies, so a mistake that follows a question is not seen"
        yield Change(_FIELD, headline, Effect.LOOSENS, before="\n".join(describe_user(was)))
    elif now:
        yield Change(_FIELD, "The user now replies to the agent", longer, after="\n".join(describe_user(now)))


def _limit_changes(old: SimulatedUser, new: SimulatedUser, longer: Effect) -> Iterator[Change]:
    span = f"from {old.max_replies} to {new.max_replies}"
    if new.max_replies < old.max_replies:
        yield Change(_FIELD, f"The user's most replies were lowered {span}", Effect.LOOSENS)
    elif new.max_replies > old.max_replies:
        yield Change(_FIELD, f"The user's most replies were raised {span}", longer)


def _word_changes(old: SimulatedUser, new: SimulatedUser) -> Iterator[Change]:
    """Other words may never lead the agent to the decision that the case tests."""
    if old.played_by != new.played_by:
        headline = f"The user is now played by {PLAYERS[new.played_by]}, not {PLAYERS[old.played_by]}"
        yield Change(_FIELD, headline, Effect.MAY_LOOSEN)
    if old.goal != new.goal:
        effect = loosens_if(new.played_by == "model", Effect.MAY_LOOSEN)  # a script never reads it
        yield Change(_FIELD, f"The user's goal was {what_happened(old.goal, new.goal)}", effect, old.goal, new.goal)
    if old.otherwise != new.otherwise:
        headline = "What the user says to any other question was changed"
        yield Change(_FIELD, headline, Effect.MAY_LOOSEN, old.otherwise, new.otherwise)
    for pair in changed_pairs(old.answers, new.answers):
        before, after = (describe_answer(answer) if answer else "" for answer in pair)
        headline = f"One of the user's answers was {what_happened(before, after)}"
        yield Change(_FIELD, headline, Effect.MAY_LOOSEN, before, after)
