"""A run's summary for a pull request."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from triage.core.results.comparison import Comparison
from triage.core.results.gate import GateDecision
from triage.core.results.golden_set import GoldenSet
from triage.core.results.report import CaseResult
from triage.core.text import counted, shorten
from triage.formats.reports.baseline_lines import difference_lines
from triage.formats.reports.explanations import WORDS, count_of, excuse, explain, outage_note, outage_passes, printable

#: GitHub takes 65,536 characters in a comment.
MAX_CHARACTERS = 60_000

_SIGNS = {"green": "✅", "red": "❌", "undecided": "⚠️"}
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#!@]|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def write_markdown(
    results: Sequence[CaseResult], decision: GateDecision, golden: GoldenSet, comparison: Comparison | None = None
) -> str:
    head = [f"## {_SIGNS[decision.gate]} Golden set: {decision.gate}", _bullets(decision.reasons)]
    head.append(_escaped(f"{count_of(results, decision)} {_scope(results, golden)}"))
    if note := outage_note(outage_passes(results)):
        head.append(_escaped(note))
    if comparison:
        head += ["### Against the baseline", _bullets(difference_lines(comparison))]
    parts, room = list(_details(results, decision, golden)), MAX_CHARACTERS - sum(map(len, head))
    kept = [part for part in parts if (room := room - len(part) - 2) >= 0]
    rest = ["More did not pass than fit here. The log and the report have them all."] if parts != kept else []
    return "\n\n".join([*head, *kept, *rest]) + "\n"


def _scope(results: Sequence[CaseResult], golden: GoldenSet) -> str:
    drafts = sum(result.case.id in golden.drafts and not result.case.parent for result in results)
    cached = sum(trial.cached for result in results for trial in result.trials)
    notes = {
        f"Release {golden.release}.": golden.release,
        f"Includes {counted(drafts, 'draft')}.": drafts,
        f"Filters left out {len(golden.cases) - len(results):,}.": len(golden.cases) - len(results),
        f"{counted(cached, 'trial')} came from the cache.": cached,
    }
    return " ".join(note for note, holds in notes.items() if holds)


def _details(results: Sequence[CaseResult], decision: GateDecision, golden: GoldenSet) -> Iterator[str]:
    """What blocks comes first, and a case's variants come with it."""
    families: dict[str, list[CaseResult]] = defaultdict(list)
    for result in results:
        if result.standing.verdict != "pass":
            families[result.case.parent or result.case.id].append(result)
    for heading, blocks in (("### Blocking", True), ("### Not blocking", False)):
        if some := {name: one for name, one in families.items() if (one[0].case.id in decision.blocking) == blocks}:
            yield heading
            yield from (_family(name, family, golden, blocks) for name, family in some.items())


def _family(name: str, family: Sequence[CaseResult], golden: GoldenSet, blocks: bool) -> str:
    """An id holds nothing that HTML would read; all else that people and agents wrote goes inside the fence."""
    first, variants = family[0], [result for result in family if result.case.parent]
    facts = [] if first.case.parent else [WORDS[first.standing.verdict]]
    facts += [f"{counted(len(variants), 'variant')} did not pass"] if variants else []
    lines = [explain(first), *(f"{one.case.id}: {WORDS[one.standing.verdict]}" for one in family[1:])]
    lines += [] if blocks else [f"Let through: {excuse(golden.as_gated(first.case))}"]
    summary = f"<summary><code>{name}</code> ({golden.as_gated(first.case).severity}): {'; '.join(facts)}</summary>"
    return f"<details>{summary}\n\n{_fenced(chr(10).join(lines))}\n\n</details>"


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {_escaped(line)}" for line in lines)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(shorten(text, 2500)))
