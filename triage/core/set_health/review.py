"""The steps of the monthly review."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["stale", "flaky", "duplicate", "drift", "expired", "always_passes"]

#: The concern about a card whose proof has a hole. It has a page of its own, and is no step of the review.
UNPROVEN = "unproven"

#: How long a finding stays away once someone has chosen to keep the case as it is.
KEPT_DAYS = 90


@dataclass(frozen=True)
class ReviewStep:
    kind: Kind
    title: str
    noun: str
    next_step: str
    #: Whether "keep it as it is" is an answer.
    can_keep: bool = True
    #: The reason to offer, where the step suggests retirement.
    retirement: str = ""

    def suggests_retirement(self, *, is_safety: bool) -> bool:
        return bool(self.retirement) and not is_safety


STEPS = (
    ReviewStep(
        "stale", "Stale cards", "stale card", "Check that each severity still holds, and confirm it.", can_keep=False
    ),
    ReviewStep(
        "flaky",
        "Flaky",
        "flaky case",
        "Read a failed trial. If the agent was wrong, fix the agent; if it was right in another way, mend the check.",
    ),
    ReviewStep(
        "duplicate",
        "Near-duplicates",
        "near-duplicate",
        "Compare the two cards, fixtures included. Keep both if they test different things.",
        retirement="It nearly repeats its successor.",
    ),
    ReviewStep(
        "drift", "Drifted fixtures", "drifted case", "Edit each fixture to answer as the tool does in production."
    ),
    ReviewStep(
        "expired",
        "Known failures",
        "expired known failure",
        "These marks no longer excuse a failure. Lift each once the fix has shipped, or propose a new date.",
        can_keep=False,
    ),
    ReviewStep(
        "always_passes",
        "Always pass",
        "always-passing case",
        "These did not tell agent versions apart. Make each harder, or keep it as a guard.",
        retirement="Every recent agent version passes it.",
    ),
)
STEP_OF: dict[str, ReviewStep] = {step.kind: step for step in STEPS}
