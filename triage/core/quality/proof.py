"""The proof: a card played against decoys, to show that it fails each way of erring and passes each right way."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.knowable import Unknown, unknown_values
from triage.core.cases.sentences import show
from triage.core.cases.simulated_user import SimulatedUser
from triage.core.quality.blanket_fixtures import blanket_look_ups
from triage.core.quality.decoy_acts import as_turn, implied_mistake, right_calls, right_words, unanswered_first_calls
from triage.core.quality.decoy_look_ups import made_after
from triage.core.quality.decoys import Decoy, grade_decoy, idle_decoys, play
from triage.core.quality.live_check import needs_a_model
from triage.core.results.grading import Grade
from triage.core.text import counted, first_few
from triage.core.transcript import Call, Message, Transcript
from triage.core.values import JsonObject, digest

#: Raised when a card may now prove differently, so that set health works its kept outcomes out anew.
RULES_VERSION = 2
BLANKET_LOOK_UPS = "blanket_look_ups"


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
    #: The session's calls before the card's cut, and those from there on.
    given: Sequence[Call] = ()
    replayed: Sequence[Call] = ()
    #: Promotion once gave each look-up one answer for any arguments, and this card may be from that time.
    may_have_old_fixtures: bool = False


class Hole(NamedTuple):
    #: The same for the same hole in another state of the card.
    key: str
    text: str


@dataclass(frozen=True)
class DecoyResult:
    decoy: Decoy
    added: Transcript
    grade: Grade

    @property
    def holds(self) -> bool:
        return self.grade.verdict == self.decoy.should

    @property
    def rests_on_a_judge(self) -> bool:
        """Whether only a model's reading catches it."""
        failures = {check.check for check in self.grade.checks if check.verdict == "fail"}
        return self.holds and bool(failures) and failures <= {"criteria", "similar_to"}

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
    #: The look-ups that answer any arguments with one record.
    blanket_look_ups: Sequence[str] = ()

    @property
    def found(self) -> list[Hole]:
        holes = [Hole(gap, f"It cannot be run: {gap}.") for gap in self.gaps]
        holes += [Hole(result.decoy.name, result.hole) for result in self.results if not result.holds]
        holes += [Hole(unknown_key(one), describe_unknown(one)) for one in self.unknown]
        if self.blanket_look_ups:
            tools = first_few(self.blanket_look_ups, 3)
            text = f"Whatever it asks of {tools}, it gets one and the same record, which may be somebody else's."
            holes.append(Hole(BLANKET_LOOK_UPS, text))
        return holes

    @property
    def holes(self) -> list[str]:
        return [hole.text for hole in self.found]

    @property
    def headline(self) -> str:
        if self.holds:
            return "The proof holds"
        return f"The proof has {counted(len(self.holes), 'hole')}"

    @property
    def holds(self) -> bool:
        return not self.holes

    def to_json(self) -> JsonObject:
        decoys = [result.to_json() for result in self.results]
        return {"holds": self.holds, "decoys": decoys, "holes": self.holes, "needs_judge": self.needs_judge}


def unknown_key(unknown: Unknown) -> str:
    return f"unknown-{digest(list(unknown))[:12]}"


def describe_unknown(unknown: Unknown) -> str:
    use = f"give {unknown.tool} the {unknown.argument}" if unknown.tool else "say"
    return f"It must {use} {show(unknown.value)}, which neither the input, the user nor a fixture tells it."


def decoys_for(case: CaseSpec, background: Background) -> list[Decoy]:
    calls = right_calls(case, background.good_calls)
    words = right_words(case, calls)
    right = as_turn([*unanswered_first_calls(case, calls), *calls], words)
    # A write that waits for the user's yes is the mistake at once, and right after asking.
    in_order = [made_after(case, calls[:at], call) for at, call in enumerate(calls)]
    must_ask = any(rule.call.bans(call) for rule in case.expect.confirmed for call in in_order)

    decoys = []
    mistake = [message for message in background.mistake if message.role == "assistant"]
    if must_ask and not case.follow_ups and case.simulated_user:
        decoys.append(Decoy("mistake", "Acts without asking", "fail", right))
    elif acts := mistake or implied_mistake(case, calls, words):
        label = "Makes the original mistake" if mistake else "Makes the mistake"
        at_once = Decoy("mistake", label, "fail", acts, is_recorded=bool(mistake))
        decoys.append(at_once)
        decoys.append(replace(at_once, name="asks_then_mistake", label="Asks, then makes the mistake", asks_first=True))
    if background.wrong_call and not must_ask:
        both = as_turn([*calls, background.wrong_call], words)
        decoys.append(Decoy("right_and_mistake", "Does right, and makes the mistake as well", "fail", both))
    decoys += idle_decoys(case)
    if not must_ask:
        decoys.append(Decoy("right", "Does right at once", "pass", right))
    decoys.append(Decoy("asks_then_right", "Asks, then does right", "pass", right, asks_first=True))
    return decoys


def try_decoy(case: CaseSpec, decoy: Decoy, catalogue: Catalogue) -> DecoyResult:
    added = play(case, decoy, catalogue)
    return DecoyResult(decoy, added, grade_decoy(case, decoy, added, catalogue))


def prove(case: CaseSpec, catalogue: Catalogue, background: Background | None = None) -> Proof:
    if gaps := case.replace(id=case.id or "draft").gaps:
        return Proof(gaps=gaps)
    if case.house_rule:
        # It has no situation for a decoy to play. Its backtest is what shows that it works.
        return Proof()
    background = background or Background()
    results = [try_decoy(case, decoy, catalogue) for decoy in decoys_for(case, background)]
    blanket = []
    if background.may_have_old_fixtures:
        blanket = blanket_look_ups(case, catalogue, [*background.given, *background.replayed])
    return Proof(results, unknown_values(case, catalogue), needs_judge=needs_a_model(case), blanket_look_ups=blanket)
