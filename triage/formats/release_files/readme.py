"""The README of a golden folder."""

import re
from collections import Counter
from collections.abc import Sequence

from triage.core.cases.case import WEIGHTS, CaseSpec
from triage.core.checks.criteria import needs_judge_note
from triage.core.text import counted, shorten

#: By this sentence a README is known to be Golden's, and so safe to write over.
SIGNATURE = "Golden writes these files: do not edit them by hand."

_MOST_ROWS = 100
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~!]")
_RELEASE = re.compile(r"(?m)^Release (v\d+) has ")


def release_named(readme: str) -> str | None:
    """The release that a README was written for, if Golden wrote it."""
    named = _RELEASE.search(readme)
    return named[1] if named and SIGNATURE in readme else None


def write_readme(name: str, project: str, cases: Sequence[CaseSpec], variants: Sequence[CaseSpec]) -> str:
    severities = Counter(case.severity for case in cases)
    mix = ", ".join(f"{severities[level]} {level}" for level in WEIGHTS if severities[level])
    return f"""# Golden set: {project}

Release {name} has {counted(len(cases), "case")} ({mix}) and {counted(len(variants), "variant")}.
{SIGNATURE}

| file | holds |
|---|---|
| `{name}.jsonl` | the approved cases |
| `{name}_synth.jsonl` | their variants |
| `{name}_deprecated.jsonl` | retired cases, which are not run |
| `{name}.tools.json` | the agent's tool catalogue |
| `{name}.manifest.json` | each file's hash, and who approved each case |

## Run it

From this folder:

    goldenapp run . --agent http://localhost:8080/agent

It exits 0 when the gate is green, 1 when red, 2 on bad input and 3 when undecided.
`goldenapp verify .` checks the files against their manifests. With pytest, each case is a test:

    pytest --golden . --golden-agent http://localhost:8080/agent
{_judge_note([*cases, *variants])}
## Intents covered

{_table("intent", Counter(case.intent or "(not said)" for case in cases))}

## Mutation rules

{_rules(cases)}

## Add a case

Write it in Golden, where it is reviewed and joins the next release. To run it at once, beside a fix,
put it on one line of a `.jsonl` file under `drafts/`, where it blocks like any other case:

    {{"id": "no-refund-twice", "input": "Refund order 7 again.", "fixtures": [{{"tool": "refund", "result": "done"}}], "expect": {{"tools_not_called": ["refund"]}}}}

`goldenapp send-drafts` sends those up for review.
When your change fixes a case that is marked known-failing, add its id to `enforce.txt`, so that it blocks from now on.
"""  # noqa: E501


def _judge_note(cases: Sequence[CaseSpec]) -> str:
    note = needs_judge_note(sum(bool(case.expect.criteria) for case in cases))
    return f"\n{note} Name it with `--judge PROVIDER:NAME`.\n" if note else ""


def _rules(cases: Sequence[CaseSpec]) -> str:
    rules = Counter(rule.label for case in cases for rule in case.variants.rules)
    if not rules:
        return "None yet. Add them on a case's Variants tab in Golden."
    return f"""Each rule makes one variant of a case, which blocks as that case does and stays out of the score.
Openings and careless typing keep the case's checks. A swap changes its input, fixtures and checks alike.
An invalid value has checks of its own.

{_table("rule", rules)}"""


def _table(heading: str, counts: Counter[str]) -> str:
    ranked = sorted(counts.items(), key=lambda row: (-row[1], row[0]))
    rows = [f"| {_as_text(text)} | {count} |" for text, count in ranked[:_MOST_ROWS]]
    if rest := ranked[_MOST_ROWS:]:
        rows.append(f"| and {len(rest):,} more | {sum(count for _, count in rest)} |")
    return "\n".join([f"| {heading} | cases |", "|---|---|", *rows])


def _as_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", shorten(text, 160))
