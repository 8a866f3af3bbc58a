"""A proof as its panel lists it: first the holes, those that share their repairs together, then what holds."""

from dataclasses import dataclass, field
from typing import NamedTuple

from triage.core.quality.proof import DecoyResult
from triage.core.quality.repairs import Repair, Repairer


class ProofRow(NamedTuple):
    key: str
    text: str
    #: None for a hole that no decoy found.
    result: DecoyResult | None


@dataclass
class HoleGroup:
    repairs: list[Repair]
    rows: list[ProofRow] = field(default_factory=list)

    @property
    def missing_answers(self) -> list[str]:
        """The tools whose calls found no fixture."""
        calls = [call for row in self.rows if row.result for call in row.result.added.calls]
        return list(dict.fromkeys(call.tool for call in calls if call.no_fixture))


def hole_groups(repairer: Repairer) -> list[HoleGroup]:
    results = {result.decoy.name: result for result in repairer.proof.results}
    groups: dict[tuple[str, ...], HoleGroup] = {}
    for hole in repairer.proof.found:
        repairs = repairer.repairs_for(hole)
        group = groups.setdefault(tuple(repair.id for repair in repairs), HoleGroup(repairs))
        group.rows.append(ProofRow(hole.key, hole.text, results.get(hole.key)))
    return sorted(groups.values(), key=lambda group: not group.repairs)
