"""The cases of a file or of a folder in a repo, and their gate, which drafts can only tighten."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.results.gate import Gate, GateDecision, Policy, Standing, decide

_WORST_FIRST: tuple[Gate, ...] = ("red", "undecided", "green")


@dataclass(frozen=True)
class GoldenSet:
    cases: list[CaseSpec]
    catalogue: Catalogue = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    release: str = ""
    #: Ids of the cases that come from `drafts/`, and of their variants.
    drafts: frozenset[str] = frozenset()

    @cached_property
    def by_id(self) -> dict[str, CaseSpec]:
        return {case.id: case for case in self.cases}

    @cached_property
    def rules(self) -> list[CaseSpec]:
        return [case for case in self.cases if case.house_rule]

    def as_gated(self, case: CaseSpec) -> CaseSpec:
        """A variant with what makes its parent block, since a filter may have left the parent out of the run."""
        if (parent := self.by_id.get(case.parent)) is None:
            return case
        return case.model_copy(update={name: getattr(parent, name) for name in ("severity", "safety", "known_failing")})

    def decide(self, standings: Sequence[Standing], policy: Policy) -> GateDecision:
        """The worse of two gates, and the lower of two scores: with the drafts, and without."""
        standings = [replace(standing, case=self.as_gated(standing.case)) for standing in standings]
        whole = decide(standings, policy)
        released = [standing for standing in standings if standing.case.id not in self.drafts]
        if len(released) == len(standings) or all(standing.case.house_rule for standing in released):
            return whole
        alone = decide(released, policy)
        whole = replace(whole, score=None if alone.score is None else min(alone.score, whole.score or 0.0))
        if _WORST_FIRST.index(alone.gate) >= _WORST_FIRST.index(whole.gate):
            return whole
        return replace(whole, gate=alone.gate, reasons=[*alone.reasons, "Drafts that pass do not make up for that."])
