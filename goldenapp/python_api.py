"""The names at the root of `goldenapp`. Import them from there.

`run` turns its keywords into the options of `goldenapp run` and makes the same plan, so the two cannot come to
different gates.
"""

import asyncio
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import click

from goldenapp.cli.agent_options import agent_warnings
from goldenapp.cli.run import DEFAULT_CONCURRENCY
from goldenapp.cli.run import run as run_command
from goldenapp.cli.run_plan import Plan, plan_from, require_similarity_extra
from triage.clients.python_agent import PythonAgent
from triage.core.cases.case import CaseSpec, Severity
from triage.core.cases.catalogue import Catalogue
from triage.core.errors import InvalidInput
from triage.core.results.gate import DEFAULT_TRIALS, Gate, GateDecision
from triage.core.results.golden_set import GoldenSet
from triage.core.results.grading import CheckResult, Verdict
from triage.core.results.house_rules import grade_rule_on_trial
from triage.core.results.report import CaseResult
from triage.core.values import JsonObject
from triage.formats.case_files.jsonl import read_cases
from triage.formats.chat.recorded import Recording
from triage.formats.files.decoding import loads
from triage.formats.release_files import golden_folder
from triage.formats.reports.explanations import explain
from triage.runner.local import grade_recording
from triage.runner.trials import DEFAULT_TIMEOUT, grade_recorded

__all__ = ["CaseSet", "Grade", "InvalidInput", "Report", "grade", "load_set", "run"]

T = TypeVar("T")
FilePath: TypeAlias = str | os.PathLike[str]
OneOrMore: TypeAlias = str | Iterable[str]

#: The keywords of `run` that stand for an option which can be repeated, and that option.
_REPEATED = {"ids": "--id", "tags": "--tag", "buckets": "--bucket", "severities": "--severity", "headers": "--header"}
_OPTION = re.compile(r"(?<![^\s'])--[a-z]+(-[a-z]+)*")


@dataclass(frozen=True)
class CaseSet:
    """The cases of a file or a golden folder, as `load_set` read them.

    Example:
        cases = goldenapp.load_set("tests/golden")
        print(cases.release, cases.by_id["refund-late"].severity)
    """

    path: Path
    _golden: GoldenSet = field(repr=False)

    @property
    def by_id(self) -> dict[str, CaseSpec]:
        """Every case, with the drafts and the variants."""
        return dict(self._golden.by_id)

    @property
    def release(self) -> str:
        """The release's name, such as "v3". Blank for a file, and for a folder that has only drafts."""
        return self._golden.release

    @property
    def catalogue(self) -> Catalogue:
        """The release's tools, which `grade` needs for a `valid_tool_args` check."""
        return self._golden.catalogue

    @property
    def warnings(self) -> list[str]:
        return list(self._golden.warnings)


@dataclass(frozen=True)
class Grade:
    """What `grade` made of one transcript. It is true only if the verdict is "pass".

    Example:
        graded = goldenapp.grade(case, transcript)
        assert graded.verdict == "pass", graded.reason
    """

    verdict: Verdict
    #: The first reason for a verdict other than "pass".
    reason: str
    #: Each has its `check`, `verdict` and `reason`.
    checks: tuple[CheckResult, ...]

    def __bool__(self) -> bool:
        return self.verdict == "pass"


class Report:
    """What `run` found. It is true only if the gate is green, so `assert report` cannot pass by accident.

    Example:
        report = goldenapp.run("tests/golden", answer)
        assert report.gate == "green", report.explain()
    """

    def __init__(self, plan: Plan, results: Sequence[CaseResult]) -> None:
        self._plan = plan
        self._results = results
        self._decision: GateDecision = plan.decide(results)
        self.gate: Gate = self._decision.gate
        #: Why the gate is what it is, in sentences.
        self.reasons: list[str] = list(self._decision.reasons)
        #: Weighted by severity, from 0 to 1. None if no case passed or failed.
        self.score: float | None = self._decision.score
        #: By case id.
        self.verdicts: dict[str, Verdict] = {result.case.id: result.standing.verdict for result in results}
        #: What the command would print as warnings.
        self.warnings: list[str] = [*plan.warnings(), *agent_warnings(plan.given, results)]

    def __bool__(self) -> bool:
        return self.gate == "green"

    def __repr__(self) -> str:
        return f"<Report {self.gate}: {' '.join(self.reasons)}>"

    def explain(self) -> str:
        """The gate, then each blocking case that did not pass, with its expected steps beside the actual ones."""
        paragraphs = ["\n".join([f"Gate: {self.gate}", *self.reasons])]
        for result in self._results:
            if result.case.id in self._decision.blocking and result.standing.verdict != "pass":
                paragraphs.append(explain(result))
        return "\n\n".join(paragraphs)

    def to_json(self) -> JsonObject:
        """What `goldenapp run --report` writes."""
        return self._plan.report(self._results, self._decision)


def load_set(path: FilePath) -> CaseSet:
    """Read a file of cases, or a golden folder's newest release with its drafts and its `enforce.txt`.

    Raises `InvalidInput` if a case is malformed, or if a release differs from its manifest.

    Example:
        cases = goldenapp.load_set("tests/golden")
    """
    return CaseSet(Path(path).absolute(), golden_folder.load_set(Path(path)))


def grade(
    case: CaseSpec | Mapping[str, Any], transcript: Mapping[str, Any], *, catalogue: Catalogue | None = None
) -> Grade:
    """Grade one transcript against one case, as `goldenapp run --recorded` would.

    The case comes from a `CaseSet`, or is a dictionary in the case format. No judge is called, so a case with
    `criteria` cannot pass here. A transcript that cannot be read gets the verdict "error".

    Example:
        case = {"id": "greets", "input": "Hi", "expect": {"final_contains": ["hello"]}}
        assert goldenapp.grade(case, {"final": "Hello!"}).verdict == "pass"
    """
    spec = case if isinstance(case, CaseSpec) else _read_case(case)
    if spec.house_rule:
        return _grade_rule(spec, transcript, catalogue or {})
    require_similarity_extra([spec])
    recording = Recording({spec.id: [loads(_as_json(transcript, "transcript"))]})
    [result] = _outside_event_loop(lambda: grade_recording([spec], recording, catalogue or {}))
    graded = result.trials[0].grade
    return Grade(graded.verdict, graded.summary, graded.checks)


def _grade_rule(rule: CaseSpec, transcript: Mapping[str, Any], catalogue: Catalogue) -> Grade:
    """A rule has no input, so the whole conversation is under test."""
    trial = grade_recorded(rule, 1, loads(_as_json(transcript, "transcript")), catalogue)
    graded = grade_rule_on_trial(rule, trial, catalogue)
    return Grade(graded.verdict, graded.summary, graded.checks)


def run(
    cases: CaseSet | FilePath,
    agent: str | Callable[..., Any] | None = None,
    *,
    recorded: FilePath | None = None,
    trials: int = DEFAULT_TRIALS,
    concurrency: int = DEFAULT_CONCURRENCY,
    timeout: float = DEFAULT_TIMEOUT,
    block_at: Severity = "medium",
    min_score: float | None = None,
    ids: OneOrMore | None = None,
    tags: OneOrMore | None = None,
    buckets: OneOrMore | None = None,
    severities: OneOrMore | None = None,
    only_drafts: bool = False,
    no_variants: bool = False,
    headers: Mapping[str, str] | None = None,
    agent_options: FilePath | None = None,
    tools: FilePath | None = None,
    tools_url: str | None = None,
    tools_port: int | None = None,
    tools_backend: str | None = None,
    mcp_port: int | None = None,
    mcp_by_header: bool = False,
    judge: str | None = None,
    judge_url: str | None = None,
    judge_options: FilePath | None = None,
) -> Report:
    """Run cases against an agent, and decide the gate.

    `agent` is a URL, a function or "module:function". Each keyword is the option of `goldenapp run` with that name.
    What would make the command exit 2, such as a selection with no case in it, raises `InvalidInput`. A red gate
    raises nothing: look at the report.

    Example:
        report = goldenapp.run("tests/golden", "http://localhost:8080/agent", tags=["billing"])
        assert report.gate == "green", report.explain()
    """
    if (agent is None) == (recorded is None):
        raise InvalidInput("give either an agent, or a file of transcripts as recorded")
    loaded = cases if isinstance(cases, CaseSet) else load_set(cases)
    arguments = _options(
        # A function has no text form. The plan needs to know only that there is an agent, and that it is no URL.
        agent="a function" if callable(agent) else agent,
        recorded=recorded,
        trials=trials,
        concurrency=concurrency,
        timeout=timeout,
        block_at=block_at,
        min_score=min_score,
        agent_options=agent_options,
        tools=tools,
        tools_url=tools_url,
        tools_port=tools_port,
        tools_backend=tools_backend,
        mcp_port=mcp_port,
        judge=judge,
        judge_url=judge_url,
        judge_options=judge_options,
    )
    arguments += _filters(ids=ids, tags=tags, buckets=buckets, severities=severities)
    for name, value in (headers or {}).items():
        arguments.append(f"--header={name}: {value}")
    if only_drafts:
        arguments.append("--only-drafts")
    if no_variants:
        arguments.append("--no-variants")
    if mcp_by_header:
        arguments.append("--mcp-by-header")

    plan = _outside_event_loop(lambda: _plan(loaded, arguments))
    client = PythonAgent(agent) if callable(agent) else None
    return Report(plan, _outside_event_loop(lambda: plan.results(plan.selected, client)))


def _options(**keywords: object) -> list[str]:
    arguments = []
    for name, value in keywords.items():
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if value is not None:
            arguments.append(f"--{name.replace('_', '-')}={value}")
    return arguments


def _filters(**keywords: OneOrMore | None) -> list[str]:
    """Refuses an empty list, which on a command line would be no filter at all, and so would run every case."""
    arguments = []
    for name, given in keywords.items():
        if given is None:
            continue
        values = [given] if isinstance(given, str) else list(given)
        if not values:
            raise InvalidInput(f"{name} is empty, so it selects no case; leave it out to run them all")
        for value in values:
            arguments.append(f"{_REPEATED[name]}={value}")
    return arguments


def _plan(cases: CaseSet, arguments: list[str]) -> Plan:
    """Has the command check the options, and words its complaints in keywords."""
    try:
        given = run_command.make_context("run", [*arguments, "--", str(cases.path)]).params
        return plan_from(given, cases._golden)
    except click.ClickException as error:
        raise InvalidInput(_in_keywords(error.format_message())) from None
    except InvalidInput as error:
        raise InvalidInput(*map(_in_keywords, error.problems)) from None


def _in_keywords(message: str) -> str:
    keywords = {option: name for name, option in _REPEATED.items()}

    def keyword(match: re.Match[str]) -> str:
        option = match[0]
        return keywords.get(option) or option.removeprefix("--").replace("-", "_")

    return _OPTION.sub(keyword, message)


def _read_case(case: Mapping[str, Any]) -> CaseSpec:
    if not isinstance(case, Mapping):
        raise InvalidInput("the case should be a dictionary, or come from a set, as in load_set(path).by_id[case_id]")
    try:
        return read_cases(_as_json(case, "case")).cases[0]
    except InvalidInput as error:
        raise InvalidInput(*(problem.removeprefix("line 1: ") for problem in error.problems)) from None


def _as_json(value: object, what: str) -> bytes:
    """Values go in by way of JSON, so that they meet every check that a file's do."""
    try:
        return json.dumps(dict(value) if isinstance(value, Mapping) else value).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"the {what} should hold only JSON values: {error}") from None


def _outside_event_loop(work: Callable[[], T]) -> T:
    """Does the work on another thread if this one has an event loop, as in a notebook: a run starts its own."""
    if not _has_event_loop():
        return work()
    thread = ThreadPoolExecutor(1)
    try:
        return thread.submit(work).result()
    finally:
        thread.shutdown(wait=False)


def _has_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
