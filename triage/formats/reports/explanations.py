"""Why a case did not pass, in plain text: for pytest, JUnit and Markdown alike."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from triage.core.cases.case import CaseSpec
from triage.core.cases.sentences import describe_call
from triage.core.results.alignment import StepRow, align
from triage.core.results.gate import GateDecision, Standing
from triage.core.results.house_rules import applied_to, where_not_held
from triage.core.results.report import CaseResult, TrialResult
from triage.core.results.totals import with_variants_in
from triage.core.text import counted, first_few, shorten

WORDS = {"pass": "passed", "fail": "failed", "indeterminate": "could not tell", "error": "could not run"}
MARKS = {"met": "ok", "other": ""}
OUTAGE_PASS = "An agent that is down, or refuses everything, would pass this case too."

_MOST_STEPS = 40
#: What a terminal would obey, and what XML cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def telling_trial(result: CaseResult) -> TrialResult | None:
    """The first trial that ended as the case did."""
    verdict = result.standing.verdict
    return next((trial for trial in result.trials if trial.grade.verdict == verdict), None)


def as_checked(result: CaseResult, trial: TrialResult) -> CaseSpec:
    """What a trial was graded against: the case, or for a house rule its checks in another case's situation."""
    return applied_to(trial.seen_in, result.case) if trial.seen_in else result.case


def rule_sentence(result: CaseResult) -> str:
    faults = [(trial.seen_in.id, trial.grade.verdict) for trial in result.trials if trial.seen_in]
    return where_not_held(result.standing.verdict, faults, result.trials_checked)


def trial_name(trial: TrialResult) -> str:
    return f"trial {trial.number} of {trial.seen_in.id}" if trial.seen_in else f"trial {trial.number}"


def headline(result: CaseResult) -> str:
    if result.case.house_rule:
        return rule_sentence(result)
    if (trial := telling_trial(result)) is None:
        return "Too few trials were recorded." if result.trials else "No trial was recorded."
    return printable(shorten(trial.grade.summary, 300))


def tally(result: CaseResult) -> str:
    if result.case.house_rule:
        return f"{result.case.severity}, house rule"
    return f"{result.case.severity}, {result.standing.passes} of {counted(len(result.trials), 'trial')} passed"


def count_of(results: Sequence[CaseResult], decision: GateDecision) -> str:
    """A case counts once, and has passed only if its variants have. They are also counted apart."""
    standings = [result.standing for result in results]
    rules = [standing for standing in standings if standing.case.house_rule]
    sentences = [_tallied(with_variants_in([one for one in standings if not one.case.house_rule]), "case")]
    variants = [standing for standing in standings if standing.case.parent]
    if variants:
        sentences.append(_tallied(variants, "variant"))
    if rules:
        sentences.append(_tallied(rules, "house rule"))
    if decision.score is not None:
        others = {"variants": variants, "house rules": rules}
        left_out = [name for name, some in others.items() if any(one.verdict != "pass" for one in some)]
        aside = f", which leaves {' and '.join(left_out)} out" if left_out else ""
        sentences.append(f"Weighted score {decision.score:.3f}{aside}.")
    return " ".join(sentences)


def _tallied(standings: Sequence[Standing], noun: str) -> str:
    return f"{counted(len(standings), noun)}: {_verdicts(standings)}."


def _verdicts(standings: Sequence[Standing]) -> str:
    counts = Counter[str](standing.verdict for standing in standings)
    return ", ".join(f"{counts[verdict]:,} {word}" for verdict, word in WORDS.items() if counts[verdict])


def outage_note(ids: Sequence[str]) -> str:
    """Names the passes that an outage would also get. Blank if there are none."""
    if not ids:
        return ""
    return (
        f"An outage would also pass: {first_few(ids, 10)}. "
        "Say in each what the agent should do, so that its pass shows something."
    )


def outage_passes(results: Sequence[CaseResult]) -> list[str]:
    return [result.case.id for result in results if result.passes_an_outage]


def excuse(case: CaseSpec) -> str:
    """Why a case that does not block is let through."""
    if mark := case.known_failing:
        return printable(shorten(f"known failure until {mark.until}, owned by {mark.owner}", 200))
    return f"{case.severity} severity does not block"


def explain(result: CaseResult) -> str:
    case, trial = result.case, telling_trial(result)
    lines = [f"{case.id}: {WORDS[result.standing.verdict]} ({tally(result)})", shorten(case.title, 200)]
    if case.house_rule:
        lines.append(rule_sentence(result))
    if trial:
        case = as_checked(result, trial)
    if not case.house_rule:
        lines.append(f"User: {shorten(case.messages[-1].text, 300)}")
    lines += _trial_lines(case, trial) if trial else [headline(result)]
    return printable("\n".join(line for line in lines if line))


def _trial_lines(case: CaseSpec, trial: TrialResult) -> Iterator[str]:
    yield shorten(trial.grade.note, 1000)
    if trial.grade.verdict == "error":
        return
    yield from (f"{c.check}: {shorten(c.reason, 1000)}" for c in trial.grade.checks if c.verdict != "pass")
    if steps := align(case, trial.transcript, trial.grade).steps:
        yield f"Steps of {trial_name(trial)}:"
        yield from _step_lines(steps)
    if reply := trial.transcript.final_text:
        yield f"Last reply: {shorten(reply, 300)}"


def what_it_did(step: StepRow) -> str:
    return f"{describe_call(step.call)} -> {step.call.outcome}" if step.call else ""


def _step_lines(steps: Sequence[StepRow]) -> Iterator[str]:
    for step in steps[:_MOST_STEPS]:
        did = what_it_did(step)
        parts = (step.expected and f"expected: {step.expected}", did and f"actual: {did}", step.note)
        for number, part in enumerate(filter(None, parts)):
            mark = "" if number else MARKS.get(step.mark, step.mark)
            yield f"  {mark:<10}{shorten(part, 300)}"
    if len(steps) > _MOST_STEPS:
        yield f"  and {len(steps) - _MOST_STEPS} more"
