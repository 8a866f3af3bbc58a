"""Two trials of one case, step beside step."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal, TypeAlias

from triage.core.transcript import Call, Transcript
from triage.core.values import JsonObject, differing_keys, digest, same

Mark: TypeAlias = Literal["same", "reworded", "differs", "dropped", "added"]


@dataclass(frozen=True, slots=True)
class TrialStep:
    """A call, or something said."""

    role: str
    text: str = ""
    call: Call | None = None

    def to_json(self) -> JsonObject:
        return {"call": self.call.to_json()} if self.call else {"role": self.role, "content": self.text}


@dataclass(frozen=True, slots=True)
class StepPair:
    before: TrialStep | None
    after: TrialStep | None

    @property
    def mark(self) -> Mark:
        if not self.before or not self.after:
            return "dropped" if self.before else "added"
        if self.before.call:
            return "differs" if self.differences else "same"
        return "same" if self.before.text == self.after.text else "reworded"

    @property
    def differences(self) -> list[str]:
        """For two calls to one tool: the arguments that differ, and the outcome if it does."""
        old, new = (step.call if step else None for step in (self.before, self.after))
        if not old or not new:
            return []
        if isinstance(old.args, dict) and isinstance(new.args, dict):
            names = differing_keys(old.args, new.args)
        else:
            names = [] if same(old.args, new.args) else ["the arguments"]
        return names + (["the outcome"] if old.outcome != new.outcome else [])

    @property
    def is_other_call(self) -> bool:
        return self.mark != "same" and any(step and step.call for step in (self.before, self.after))

    def to_json(self) -> JsonObject:
        sides = {"before": self.before, "after": self.after}
        steps = {name: step.to_json() if step else None for name, step in sides.items()}
        return {"mark": self.mark, "differences": self.differences} | steps


#: Steps pair up by the first of these that they share: the very call, then its tool, then who spoke.
_LIKENESS: tuple[Callable[[TrialStep], Hashable], ...] = (
    lambda step: (step.call.tool, digest(step.call.args)) if step.call else object(),
    lambda step: step.call.tool if step.call else object(),
    lambda step: object() if step.call else step.role,
)


def align_trials(before: Transcript, after: Transcript) -> list[StepPair]:
    return list(_pairs(list(_steps(before)), list(_steps(after)), 0))


def _steps(transcript: Transcript) -> Iterator[TrialStep]:
    for message in transcript.messages:
        if message.text or not message.calls:
            yield TrialStep(message.role, message.text)
        yield from (TrialStep(message.role, call=call) for call in message.calls)


def _pairs(old: Sequence[TrialStep], new: Sequence[TrialStep], level: int) -> Iterator[StepPair]:
    if level == len(_LIKENESS) or not old or not new:
        yield from [*(StepPair(step, None) for step in old), *(StepPair(None, step) for step in new)]
        return
    keys = [[*map(_LIKENESS[level], steps)] for steps in (old, new)]
    for tag, i, j, k, m in SequenceMatcher(None, keys[0], keys[1], autojunk=False).get_opcodes():
        yield from map(StepPair, old[i:j], new[k:m]) if tag == "equal" else _pairs(old[i:j], new[k:m], level + 1)
