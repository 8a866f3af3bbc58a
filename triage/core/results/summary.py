"""One case's result in a run, cut down to what a comparison needs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import fsum
from typing import NamedTuple, Self, get_args

from triage.core.cases.case import CaseSpec
from triage.core.errors import InvalidInput
from triage.core.results.families import worst
from triage.core.results.grading import Grade, Verdict
from triage.core.transcript import Transcript
from triage.core.values import Json, JsonObject, digest, is_number

#: The figures that can jump. Seconds are left out: they say as much about the machine as about the agent.
FIGURES = ("turns", "tokens", "cost_usd")
NO_JUDGE = "none"
#: Starts the second digest of a house rule.
RULES_CASES = "cases-"


class Variants(NamedTuple):
    """A case's variants in one run, taken together."""

    verdict: Verdict = "pass"
    #: Changes when they do.
    digest: str = ""
    passes_an_outage: bool = False


NO_VARIANTS = Variants()


@dataclass(frozen=True, slots=True)
class Summary:
    id: str
    version: int
    verdict: Verdict
    #: Hashes of the `case` and of its `fixtures`. A report may lack them.
    digests: Mapping[str, str] = field(default_factory=dict)
    #: Who answered its criteria; blank if no trial got as far as them.
    judge: str = ""
    #: The judge's model and settings, where the run says.
    judge_settings: str = ""
    #: The mean of each figure over its trials.
    usage: Mapping[str, float] = field(default_factory=dict)
    parent: str = ""
    #: It passed, and so would an agent that is down or refuses everything.
    passes_an_outage: bool = False
    #: Filled in by `with_variants_noted`.
    variants: Variants = NO_VARIANTS

    @property
    def overall(self) -> Verdict:
        return worst((self.verdict, self.variants.verdict))

    def to_json(self) -> JsonObject:
        optional = {
            "passes_an_outage": self.passes_an_outage,
            "parent": self.parent,
            "digests": self.digests,
            "judge": self.judge,
            "usage": self.usage,
        }
        given = {key: value for key, value in optional.items() if value}
        return {"id": self.id, "version": self.version, "verdict": self.verdict} | given

    @classmethod
    def from_json(cls, entry: Json, judge_settings: str = "") -> Self:
        if not isinstance(entry, dict) or not isinstance(entry.get("id"), str):
            raise InvalidInput('should be an object with an "id"')
        if entry.get("verdict") not in get_args(Verdict):
            raise InvalidInput(f'"verdict" should be one of {", ".join(get_args(Verdict))}')
        usage = _part(entry, "usage", {})
        return cls(
            id=entry["id"],
            version=_part(entry, "version", 1),
            verdict=entry["verdict"],
            digests=_part(entry, "digests", {}),
            judge=_part(entry, "judge", ""),
            judge_settings=judge_settings,
            usage={name: usage[name] for name in FIGURES if is_number(usage.get(name))},
            parent=_part(entry, "parent", ""),
            passes_an_outage=_part(entry, "passes_an_outage", False),
        )


def with_variants_noted(summaries: Sequence[Summary]) -> list[Summary]:
    """The same summaries in the same order, each case with a note of those of its variants that are among them."""
    by_parent: dict[str, list[Summary]] = {}
    for summary in summaries:
        if summary.parent:
            by_parent.setdefault(summary.parent, []).append(summary)
    noted = []
    for summary in summaries:
        if summary.parent or summary.id not in by_parent:
            noted.append(summary)
            continue
        variants = by_parent[summary.id]
        note = Variants(
            verdict=worst(one.verdict for one in variants),
            digest=digest(sorted(one.id for one in variants))[:16],
            passes_an_outage=any(one.passes_an_outage for one in variants),
        )
        noted.append(replace(summary, variants=note))
    return noted


def _part(entry: JsonObject, key: str, default: Json) -> Json:
    if (value := entry.get(key)) is None:
        return default
    if type(value) is not type(default):
        raise InvalidInput(f'"{key}" is not as a report writes it')
    return value


def summaries_of(report: Json) -> list[Summary]:
    """From a report as `goldenapp run --report` or the API gives it."""
    if not isinstance(report, dict) or not isinstance(report.get("cases"), list):
        raise InvalidInput('this is not the report of a finished run: it has no list of "cases"')
    found: dict[str, Summary] = {}
    for at, entry in enumerate(report["cases"]):
        try:
            summary = Summary.from_json(entry, str(report.get("judge") or ""))
        except InvalidInput as error:
            raise error.at(f"cases.{at}") from None
        if found.setdefault(summary.id, summary) is not summary:
            raise InvalidInput(f'cases.{at}: "{summary.id}" is in the report twice')
    return list(found.values())


def digests_of(case: CaseSpec) -> dict[str, str]:
    fixtures = digest([fixture.replace(origin="").to_json() for fixture in case.fixtures])
    return {"case": case.replace(fixtures=[]).fingerprint[:16], "fixtures": fixtures[:16]}


def rule_digests(rule: CaseSpec, checked_on: Iterable[str]) -> dict[str, str]:
    """The cases that a rule was checked on, given by their fingerprints, stand where a case has its fixtures.

    Otherwise a rule would read as fixed in a run that only left out the case which breaks it.
    """
    return digests_of(rule) | {"fixtures": RULES_CASES + digest(sorted(checked_on))[:16]}


def judges_of(grade: Grade) -> list[str]:
    if not grade.has("criteria"):
        return []
    return [answer.judge for answer in grade.findings if answer.judge] if grade.findings else [NO_JUDGE]


def judge_name(judges: Iterable[str]) -> str:
    return ", ".join(sorted(set(judges)))


def usage_of(transcript: Transcript) -> dict[str, float]:
    return transcript.usage.to_json() | {"turns": transcript.turns}


def mean_usage(usages: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Over the trials that were not errors. A figure that one of them lacks is unknown."""
    known = (name for name in FIGURES if usages and all(name in usage for usage in usages))
    return {name: round(fsum(usage[name] for usage in usages) / len(usages), 10) for name in known}
