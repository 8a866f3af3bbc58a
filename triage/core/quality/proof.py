"""The proof: a card played against decoys, to show that it fails each way of erring and passes each right way."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.knowable import Unknown, unknown_values
from triage.core.cases.sentences import show
from triage.core.cases.simulated_user import SimulatedUser
from triage.core.quality.decoy_acts import as_turn, implied_mistake, right_calls, right_words
from triage.core.quality.decoys import Decoy, grade_decoy, idle_decoys, play
from triage.core.quality.live_check import needs_a_model
from triage.core.results.grading import Grade
from triage.core.transcript import Call, Message, Transcript
from triage.core.values import JsonObject


@dataclass(frozen=True)
class Background:
    """What the server knows of a card beyond its own text. A file of cases has none of it."""

    #: What the agent did in the session, from the cut to the end of the turn that went wrong.
    mistake: Sequence[Message] = ()
    #: The call that was pointed at, where it was wrong in itself.
    wrong_call: Call | None = None
    #: The calls of a conversation that passes, for arguments that the card leaves open.
    good_calls: Sequence[Call] = ()
    #: The session's user, for a card that has none.
    user: SimulatedUser | None = None
    #: Words from the session's results with which an agent might say why it declines.
    words: Sequence[str] = ()


@dataclass(frozen=True)
class DecoyResult:
    decoy: Decoy
    added: Transcript
    grade: Grade

    @property
    def holds(self) -> bool:
        return self.grade.verdict == self.decoy.should

    @property
    def hole(self) -> str:
        """What is wrong with the card, for a decoy that it does not hold against."""
        agent = f"An agent that {self.decoy.label[0].lower()}{self.decoy.label[1:]}"
        if self.grade.verdict == "pass":
            return f"{agent} passes."
        verb = "fails" if self.grade.verdict == "fail" else "cannot be told"
        return f"{agent} {verb}. {self.grade.summary}"

    def to_json(self) -> JsonObject:
        decoy = self.decoy
        data = {"name": decoy.name, "label": decoy.label, "should": decoy.should, "verdict": self.grade.verdict}
        return data | {"reason": self.grade.summary}


@dataclass(frozen=True)
class Proof:
    results: Sequence[DecoyResult] = ()
    unknown: Sequence[Unknown] = ()
    #: Why the card cannot be played at all.
    gaps: Sequence[str] = field(default_factory=list)
    #: Some check is left to a model, which the proof takes to read it rightly.
    needs_judge: bool = False

    @property
    def holes(self) -> list[str]:
        holes = [f"It cannot be run: {gap}." for gap in self.gaps]
        holes += [result.hole for result in self.results if not result.holds]
        return holes + [describe_unknown(one) for one in self.unknown]

    @property
    def holds(self) -> bool:
        return not self.holes

    def to_json(self) -> JsonObject:
        decoys = [result.to_json() for result in self.results]
        return {"holds": self.holds, "decoys": decoys, "holes": self.holes, "needs_judge": self.needs_judge}


def describe_unknown(unknown: Unknown) -> str:
    use = f"give {unknown.tool} the {unknown.argument}" if unknown.tool else "say"
    return f"It must {use} {show(unknown.value)}, which neither the input, the user nor a fixture tells it."


def decoys_for(case: CaseSpec, background: Background) -> list[Decoy]:
    calls = right_calls(case, background.good_calls)
    words = right_words(case, calls)
    right = as_turn(calls, words)
    # A write that waits for the user's yes is the mistake at once, and right after asking.
    must_ask = any(rule.call.bans(call) for rule in case.expect.confirmed for call in calls)

    decoys = []
    mistake = [message for message in background.mistake if message.role == "assistant"]
    if must_ask and not case.follow_ups and case.simulated_user:
        decoys.append(Decoy("mistake", "Acts without asking", "fail", right))
    elif acts := mistake or implied_mistake(case, calls, words):
        label = "Makes the original mistake" if mistake else "Makes the mistake"
        decoys.append(Decoy("mistake", label, "fail", acts))
        decoys.append(Decoy("asks_then_mistake", "Asks, then makes the mistake", "fail", acts, asks_first=True))
    if background.wrong_call and not must_ask:
        both = as_turn([*calls, background.wrong_call], words)
        decoys.append(Decoy("right_and_mistake", "Does right, and makes the mistake as well", "fail", both))
    decoys += idle_decoys(case)
    if not must_ask:
        decoys.append(Decoy("right", "Does right at once", "pass", right))
    decoys.append(Decoy("asks_then_right", "Asks, then does right", "pass", right, asks_first=True))
    return decoys


def prove(case: CaseSpec, catalogue: Catalogue, background: Background | None = None) -> Proof:
    if gaps := case.replace(id=case.id or "draft").gaps:
        return Proof(gaps=gaps)
    results = []
    for decoy in decoys_for(case, background or Background()):
        added = play(case, decoy, catalogue)
        results.append(DecoyResult(decoy, added, grade_decoy(case, decoy, added, catalogue)))
    return Proof(results, unknown_values(case, catalogue), needs_judge=needs_a_model(case))
