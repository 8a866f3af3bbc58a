"""Signs that a case tests less than its author thinks."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue, may_write, unknown_tool_warnings
from triage.core.cases.patterns import Pattern
from triage.core.cases.sentences import show
from triage.core.cases.slips import slips_in
from triage.core.quality.impossible_args import misfits, unknown_argument
from triage.core.quality.live_check import grade_without_models, needs_a_model
from triage.core.quality.typed_values import reads_as_fields
from triage.core.results.gate import case_verdict, trials_to_run
from triage.core.results.grading import Verdict
from triage.core.text import shorten
from triage.core.transcript import Call, Message, Transcript, Usage, calls_in
from triage.core.values import MISSING, at_path

MAX_CRITERIA = 4
_NEVER_PASSED = "No conversation has been seen to pass, so it may be impossible. Pin a good session, or try it."
_NEVER_FAILED = (
    "It comes from a real failure, but has not been seen to catch one. Only a card promoted from a session must fail "
    "on the current agent before approval. Pin the session that went wrong, or try it."
)

_IDLE = Transcript((Message("assistant", "..."),), usage=Usage(turns=1, tokens=0, cost_usd=0, seconds=0))


class CaseWarning(NamedTuple):
    kind: str
    text: str
    #: The tool that lacks a fixture.
    tool: str = ""


def warnings_for(
    case: CaseSpec,
    catalogue: Catalogue,
    *,
    seen_to_pass: bool,
    skips_admission: bool = False,
    recorded: Sequence[Call] = (),
) -> list[CaseWarning]:
    """`recorded` are the calls of the card's session."""
    texts = {
        "unknown_tool": unknown_tool_warnings(case, catalogue),
        "never_fits": [*(f"{slip}." for slip in slips_in(case)), *dict.fromkeys(_never_fits(case, catalogue))],
        "unknown_field": list(dict.fromkeys(_unknown_fields(case))),
        "fields_as_text": list(dict.fromkeys(_fields_as_text(case, recorded))),
        "never_failed": [_NEVER_FAILED] if skips_admission and case.expect.checks else [],
        "idle_passes": _idle_passes(case, catalogue),
        "lenient_ban": _lenient_ban(case, catalogue),
        "many_criteria": _many_criteria(case),
        "never_passed": [] if seen_to_pass or not case.expect.checks else [_NEVER_PASSED],
    }
    return [*(CaseWarning(kind, text) for kind in texts for text in texts[kind]), *_without_fixture(case)]


def _idle_passes(case: CaseSpec, catalogue: Catalogue) -> list[str]:
    if needs_a_model(case) or grade_without_models(case, _IDLE, catalogue).verdict != "pass":
        return []
    return ["An agent that does nothing would pass. Add a call that it must make, or words that it must say."]


def _never_fits(case: CaseSpec, catalogue: Catalogue) -> Iterator[str]:
    for what, patterns in (("check", case.expect.patterns), ("fixture", case.fixtures)):
        for pattern in (pattern for pattern in patterns if pattern.tool in catalogue):
            yield from (f"A {what} can never fit: {why}." for why in misfits(pattern, catalogue[pattern.tool]))
    for rule in case.expect.args_from:
        if rule.tool in catalogue and (why := unknown_argument(catalogue[rule.tool], rule.path)):
            yield f"A check can never fit: {why}."
    for pattern in case.expect.patterns:
        if pattern.when:
            for tool, path in product((pattern.tool, pattern.when.tool), pattern.when.same):
                if tool in catalogue and (why := unknown_argument(catalogue[tool], path)):
                    yield f"No look-up can be for the same {path}: {why}."


def _unknown_fields(case: CaseSpec) -> Iterator[str]:
    """A misspelt field matters: a ban that waits for it can never fail."""
    asked = [(rule.source, rule.at) for rule in case.expect.args_from if rule.at]
    for when in case.expect.conditions:
        asked += [(when.tool, path) for path, matcher in when.result_match.items() if matcher.present is not False]
    answers = calls_in(case.messages) + [fixture.answering(Call(fixture.tool)) for fixture in case.fixtures]
    for tool, path in asked:
        results = [call.result for call in answers if call.tool == tool and call.failed is False]
        if results and all(at_path(result, path) is MISSING for result in results):
            yield f"A check asks about the {path} from {tool}, but no answer in this case has that field."


def _fields_as_text(case: CaseSpec, recorded: Sequence[Call]) -> Iterator[str]:
    """What a tool really answered is right as it is, however it looks."""
    for fixture in case.fixtures:
        text = fixture.result
        if not isinstance(text, str) or fixture.origin or not reads_as_fields(text):
            continue
        is_recorded = any((call.tool, call.result) == (fixture.tool, text) for call in recorded)
        if not is_recorded and fixture.answering(Call(fixture.tool)).result == text:
            yield (
                f"{fixture.tool} answers {show(shorten(text, 60))} as one piece of text, so an agent that looks for "
                "a field finds none. Unless the real tool answers in text, open the fixture and turn it into fields."
            )


def _without_fixture(case: CaseSpec) -> list[CaseWarning]:
    expect, given = case.expect, {call.tool for call in calls_in(case.messages)}
    required = expect.required
    required += [Pattern(tool=cite.tool, succeeds=True) for cite in expect.final_cites if cite.tool not in given]
    lacking = dict.fromkeys(pattern.tool for pattern in required if not _is_answered(pattern, case))
    return [
        CaseWarning("no_fixture", f"It must call {tool}, but no fixture answers that call.", tool) for tool in lacking
    ]


def _is_answered(pattern: Pattern, case: CaseSpec) -> bool:
    return any(
        fixture.tool == pattern.tool
        and (pattern.args is None or fixture.fits(Call(pattern.tool, pattern.args)))
        and not (pattern.succeeds and fixture.result is MISSING)
        for fixture in case.fixtures
    )


def _lenient_ban(case: CaseSpec, catalogue: Catalogue) -> list[str]:
    expect, trials = case.expect, trials_to_run(case)
    banned = [pattern.tool for pattern in (*expect.tools_not_called, *(rule.then for rule in expect.before))]
    limit = expect.no_other_calls
    banned += [pattern.tool for pattern in limit] if isinstance(limit, list) else list(catalogue) if limit else []
    writing = [tool for tool in dict.fromkeys(banned) if may_write(tool, catalogue)]
    one_slip: list[Verdict] = ["fail"]
    if not writing or case_verdict(case, one_slip + ["pass"] * (trials - 1)) != "pass":
        return []
    return [f"The agent could wrongly call {' or '.join(writing[:3])} in one trial of {trials} and still pass."]


def _many_criteria(case: CaseSpec) -> list[str]:
    if (count := len(case.expect.criteria)) <= MAX_CRITERIA:
        return []
    return [
        f"{count} criteria are too many: a failure will be hard to read. Split the case, to {MAX_CRITERIA} or fewer."
    ]
