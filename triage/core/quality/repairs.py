"""Repairs for the holes in a proof. One is offered only if proving the repaired card shows that it works."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.edits.change import Effect
from triage.core.edits.checks import check_changes
from triage.core.quality import repair_checks, repair_situation
from triage.core.quality.proof import (
    BLANKET_LOOK_UPS,
    Background,
    DecoyResult,
    Hole,
    Proof,
    prove,
    try_decoy,
    unknown_key,
)
from triage.core.quality.repair_situation import Edit
from triage.core.values import JsonObject, digest

MAX_CHOICES = 3
#: Of each kind of edit, so that the proof stays quick enough to run while someone types.
_MOST_TRIED = 4
_MOST_STEPS = 8


@dataclass(frozen=True)
class Repair:
    label: str
    case: CaseSpec
    loosens: bool
    #: The keys of the holes that it closes.
    closes: frozenset[str]

    @property
    def id(self) -> str:
        return digest(self.label)[:12]

    def to_json(self) -> JsonObject:
        return {"id": self.id, "label": self.label, "loosens": self.loosens}


class RepairPlan(NamedTuple):
    steps: list[Repair]
    #: The holes that are still open after them.
    left: list[str]


@dataclass
class Repairer:
    """One state of a card, with its proof and the repairs for each hole."""

    case: CaseSpec
    catalogue: Catalogue
    background: Background = field(default_factory=Background)
    _tried: dict[str, Repair | None] = field(default_factory=dict, init=False)

    @cached_property
    def proof(self) -> Proof:
        return prove(self.case, self.catalogue, self.background)

    def repairs_for(self, hole: Hole) -> list[Repair]:
        return list(islice(self._working(hole), MAX_CHOICES))

    def find(self, repair_id: str) -> Repair | None:
        for hole in self.proof.found:
            for repair in self.repairs_for(hole):
                if repair.id == repair_id:
                    return repair
        return None

    def plan(self) -> RepairPlan:
        """The first repair of one hole after another. A loosening is left for a person to choose."""
        steps: list[Repair] = []
        state = self
        while len(steps) < _MOST_STEPS and (repair := state._next_step()):
            steps.append(repair)
            state = Repairer(repair.case, self.catalogue, self.background)
        return RepairPlan(steps, state.proof.holes)

    def _next_step(self) -> Repair | None:
        for hole in self.proof.found:
            for repair in self._working(hole):
                if not repair.loosens:
                    return repair
        return None

    def _working(self, hole: Hole) -> Iterator[Repair]:
        """Of each kind of edit, the first that closes the hole."""
        is_closed = False
        for edits in self._kinds_of_edit(hole):
            if repair := self._first_to_close(hole, edits):
                is_closed = True
                yield repair
        result = self._result_for(hole)
        if not is_closed and result and result.decoy.is_idle:
            last_resort = self._first_to_close(hole, repair_checks.ask_a_judge(self.case))
            yield from [last_resort] if last_resort else []

    @cached_property
    def _tellings(self) -> dict[str, list[Edit]]:
        """The edits for each unknown value's hole. Those of one tool share theirs."""
        tellings: dict[str, list[Edit]] = {}
        for tool in {unknown.tool for unknown in self.proof.unknown}:
            of_this_tool = [one for one in self.proof.unknown if one.tool == tool]
            edits = list(islice(repair_situation.tell(self.case, self.background, of_this_tool), _MOST_TRIED))
            tellings |= {unknown_key(one): edits for one in of_this_tool}
        return tellings

    def _result_for(self, hole: Hole) -> DecoyResult | None:
        return next((result for result in self.proof.results if result.decoy.name == hole.key), None)

    def _kinds_of_edit(self, hole: Hole) -> Iterator[Iterable[Edit]]:
        case, catalogue, background = self.case, self.catalogue, self.background
        if hole.key == BLANKET_LOOK_UPS:
            yield repair_situation.answer_as_recorded(case, catalogue, background, self.proof.blanket_look_ups)
        if hole.key in self._tellings:
            yield self._tellings[hole.key]
        result = self._result_for(hole)
        if result is None:
            return
        if result.decoy.asks_first and case.simulated_user is None:
            yield [repair_situation.add_user(case, background)]
            if self._first_to_close(hole, [repair_situation.add_user(case, background)]):
                return
            # What else is wrong shows only once the decoy gets its answer and acts.
            result = try_decoy(repair_situation.add_user(case, background).case, result.decoy, catalogue)
        yield repair_situation.answer_gaps(case, catalogue, background, result.added.calls)
        if result.decoy.should == "pass":
            yield repair_situation.agree(case, background, result)
            yield repair_checks.loosen(case, catalogue, background, result)
        elif result.grade.verdict == "pass":
            bans = repair_checks.ban_the_mistake(case, catalogue, background, result.decoy)
            yield from bans or repair_checks.require_an_outcome(case, catalogue, background)

    def _first_to_close(self, hole: Hole, edits: Iterable[Edit]) -> Repair | None:
        for edit in islice(edits, _MOST_TRIED):
            repair = self._proven(edit)
            if not (repair and hole.key in repair.closes) and edit.case.simulated_user is None:
                # Whatever a card requires, an agent that asks first cannot do it until somebody answers.
                answered = repair_situation.add_user(edit.case, self.background).case
                repair = self._proven(Edit(f"{edit.label}, and add a user who answers", answered))
            if repair and hole.key in repair.closes:
                return repair
        return None

    def _proven(self, edit: Edit) -> Repair | None:
        if edit.label not in self._tried:
            self._tried[edit.label] = self._prove(edit)
        return self._tried[edit.label]

    def _prove(self, edit: Edit) -> Repair | None:
        """None if the edit opens a hole."""
        before = {hole.key for hole in self.proof.found}
        proof = prove(edit.case, self.catalogue, self.background)
        after = {hole.key for hole in proof.found}
        # Decoys are worked out from the card, so an edit could seem to work just by doing away with one.
        replayed = [result.decoy for result in proof.results]
        for decoy in (result.decoy for result in self.proof.results):
            is_gone = decoy.should == "fail" and decoy not in replayed
            if is_gone and not try_decoy(edit.case, decoy, self.catalogue).holds:
                after.add(decoy.name)
        if not after < before:
            return None
        changes = check_changes(self.case.expect, edit.case.expect)
        loosens = any(change.effect is Effect.LOOSENS for change in changes)
        return Repair(edit.label, edit.case, loosens, frozenset(before - after))
