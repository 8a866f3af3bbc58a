"""All the signs in a session, gathered by step and ranked."""

from collections.abc import Sequence
from dataclasses import dataclass

from triage.core.cases.catalogue import Catalogue
from triage.core.cases.tool_kinds import with_kinds
from triage.core.drafting.mistakes import Mistake
from triage.core.likely_steps import calls, replies
from triage.core.likely_steps.broken_rules import broken_rule, start_of_the_change
from triage.core.likely_steps.signs import Sign, SignKind
from triage.core.results.house_rules import Breach
from triage.core.transcript import Transcript

#: A longer list would itself have to be read from the top. Every broken rule is listed even so.
MOST_STEPS = 5


@dataclass(frozen=True)
class LikelyStep:
    #: From 1.
    rank: int
    signs: Sequence[Sign]

    @property
    def mistake(self) -> Mistake:
        """A broken rule's, if there is one, since that is no guess."""
        return min(self.signs, key=lambda sign: sign.kind).mistake

    @property
    def reasons(self) -> list[str]:
        return [sign.reason for sign in self.signs]

    @property
    def breaks_a_rule(self) -> bool:
        return any(sign.kind is SignKind.BROKEN_RULE for sign in self.signs)


def likely_steps(
    session: Transcript, catalogue: Catalogue, broken: Sequence[Breach] = (), corrections: Sequence[str] = ()
) -> list[LikelyStep]:
    """`broken` has the gravest rule first. `corrections` are the phrases with which users correct the agent.

    Broken rules lead. Of two other steps with the same kind of sign the earlier comes first, since later mistakes often
    follow from it.
    """
    tools, messages = with_kinds(catalogue, [session]), session.messages
    others = [
        *replies.false_successes(messages, tools),
        *calls.values_from_nowhere(messages, tools),
        *replies.corrected_steps(messages, tools, corrections),
        *calls.writes(messages, tools),
        *replies.inaction(messages, tools),
    ]
    signs: list[Sign] = []
    for breach in broken:
        signs += filter(None, [start_of_the_change(breach, session, tools), broken_rule(breach, session)])
    signs += sorted(others, key=lambda sign: (sign.kind, sign.mistake.message, sign.mistake.call or 0))

    by_step: dict[str, list[Sign]] = {}
    for sign in signs:
        by_step.setdefault(sign.mistake.step, []).append(sign)
    steps = [LikelyStep(rank, found) for rank, found in enumerate(by_step.values(), 1)]
    return [step for step in steps if step.rank <= MOST_STEPS or step.breaks_a_rule]
