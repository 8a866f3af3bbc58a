"""A run, as it is shown in a terminal or a CI log."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from triage.core.results.alignment import StepRow, align
from triage.core.results.gate import GateDecision
from triage.core.results.golden_set import GoldenSet
from triage.core.results.report import CaseResult, TrialResult
from triage.core.text import counted, shorten
from triage.formats.reports.explanations import (
    MARKS,
    as_checked,
    count_of,
    excuse,
    headline,
    outage_note,
    outage_passes,
    printable,
    tally,
    telling_trial,
    trial_name,
    what_it_did,
)

if TYPE_CHECKING:
    from triage.core.results.comparison import Comparison

_COLOURS = {"pass": "green", "fail": "red", "indeterminate": "yellow", "error": "magenta"}
_GATE_COLOURS = {"green": "green", "red": "red", "undecided": "yellow"}
_MARK_COLOURS = {
    "met": "green",
    "missing": "red",
    "wrong": "red",
    "forbidden": "red",
    "unknown": "yellow",
    "other": "dim",
}


def plain(text: str, style: str = "") -> Text:
    """Users' and agents' text, shown as text: no markup, and no escape that a terminal would obey."""
    return Text(printable(text), style)


def _console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    return Console(stderr=stderr, highlight=False, width=None if stream.isatty() else 140)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        _console(stderr=True).print(plain(f"warning: {warning}", "yellow"), soft_wrap=True)


@contextmanager
def progress(total: int) -> Iterator[Callable[[TrialResult], None] | None]:
    """A bar in a terminal; a log gets one line."""
    if not sys.stderr.isatty():
        print(f"Running {counted(total, 'trial')}", file=sys.stderr)
        yield None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("Trials", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=_console(stderr=True)) as bar:
        task = bar.add_task("", total=total)
        yield lambda _: bar.advance(task)


def show_run(
    results: Sequence[CaseResult], decision: GateDecision, golden: GoldenSet, comparison: "Comparison | None" = None
) -> None:
    console, shown = _console(), set[str]()
    for result in results:
        if result.standing.verdict != "pass":
            case = result.case
            note = "" if case.id in decision.blocking else excuse(golden.as_gated(case))
            _show_case(console, result, note, brief=case.parent in shown)
            shown.add(case.parent or case.id)
    if comparison:
        _show_comparison(console, comparison)
    console.print(plain(f"\nGate: {decision.gate}", f"bold {_GATE_COLOURS[decision.gate]}"))
    for reason in decision.reasons:
        console.print(plain(f"  {reason}"), soft_wrap=True)
    console.print(plain(count_of(results, decision)), soft_wrap=True)
    if note := outage_note(outage_passes(results)):
        console.print(plain(note, "yellow"), soft_wrap=True)
    if cached := sum(trial.cached for result in results for trial in result.trials):
        console.print(plain(f"{counted(cached, 'trial')} came from the cache."))
    if len(decision.pass_hat_k) > 1:
        console.print(plain("  ".join(f"pass^{k} {figure:.3f}" for k, figure in decision.pass_hat_k.items())))


def _show_comparison(console: Console, comparison: "Comparison") -> None:
    from triage.formats.reports.baseline_lines import difference_lines

    console.print(plain("\nAgainst the baseline", "bold"))
    for line in difference_lines(comparison):
        console.print(plain(f"  {line}"), soft_wrap=True)


def _show_case(console: Console, result: CaseResult, note: str, *, brief: bool) -> None:
    """Of a case and its variants, the first that did not pass is shown in full and the others in a line each."""
    verdict, name = result.standing.verdict, plain(result.case.id, "bold")
    label = plain(("  " if brief else "\n") + verdict.upper(), f"bold {_COLOURS[verdict]}")
    if brief:
        console.print(label, name, plain(headline(result), "dim"), soft_wrap=True)
        return
    console.print(label, name, plain(f"({tally(result)}{note and ', '}{note})", "dim"), soft_wrap=True)
    if result.case.house_rule:
        console.print(plain(f"  {headline(result)}"), soft_wrap=True)
    if trial := telling_trial(result):
        _show_trial(console, result, trial)
    else:
        console.print(plain(f"  {headline(result)}"))


def _show_trial(console: Console, result: CaseResult, trial: TrialResult) -> None:
    if trial.grade.note:
        console.print(plain(f"  {trial.grade.note}"), soft_wrap=True)
    if trial.grade.verdict == "error":
        return
    for check in trial.grade.checks:
        if check.verdict != "pass":
            console.print(plain(f"  {check.check}:", _COLOURS[check.verdict]), plain(check.reason), soft_wrap=True)
    if steps := align(as_checked(result, trial), trial.transcript, trial.grade).steps:
        console.print(Padding(_steps_table(steps, trial_name(trial)), (0, 0, 0, 1), expand=False))
    if reply := trial.transcript.final_text:
        console.print(plain(f"  Last reply: {shorten(reply, 300)}", "dim"), soft_wrap=True)


def _steps_table(steps: Sequence[StepRow], name: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    table.add_column("", no_wrap=True)
    table.add_column("Expected", overflow="fold")
    table.add_column(plain(f"Actual ({name})"), overflow="fold")
    for step in steps:
        word, colour, did = MARKS.get(step.mark, step.mark), _MARK_COLOURS[step.mark], what_it_did(step)
        actual = Text("\n").join(plain(text, style) for text, style in ((did, ""), (step.note, colour)) if text)
        table.add_row(plain(word, colour), plain(shorten(step.expected, 300)), actual)
    return table
