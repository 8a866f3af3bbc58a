"""A pytest session that runs a golden set. It succeeds only if the gate of `goldenapp run` would be green."""

import os
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import click
import pytest

from goldenapp.cli.run import run
from goldenapp.cli.run_plan import plan_from
from goldenapp.pytest_plugin.items import OUTAGE_PROPERTY, USUAL_MARKERS, CaseSet, CaseTest, marker_names
from triage.clients.agents import Reply, UserTurn
from triage.clients.python_agent import PythonAgent
from triage.core.cases.case import CaseSpec
from triage.core.errors import Refusal
from triage.core.results.gate import Standing, case_verdict
from triage.core.results.grading import Verdict
from triage.core.results.house_rules import rule_results, rules_for
from triage.core.results.report import CaseResult
from triage.formats.reports.explanations import outage_note, printable

_RUNS_NOTHING = ("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test", "cacheshow")


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except click.ClickException as error:
        raise pytest.UsageError(
            error.format_message().replace("--", "--golden-").replace("CASES", "--golden")
        ) from None
    except Refusal as error:
        raise pytest.UsageError(printable(str(error))) from None


class _KeptOpen:
    """A function keeps one event loop for the whole session, as its own clients will expect."""

    def __init__(self, agent: PythonAgent) -> None:
        self._agent = agent

    async def reply(self, turn: UserTurn) -> Reply:
        return await self._agent.reply(turn)

    async def aclose(self) -> None:
        pass


class GoldenSession:
    def __init__(self, config: pytest.Config, path: str, arguments: list[str]) -> None:
        with _as_usage_error():
            self._plan = plan_from(run.make_context("run", [*arguments, "--", path]).params)
            self._warnings = dict.fromkeys(self._plan.warnings())
        self._config, self._path = config, Path(path).absolute()
        self._name = Path(os.path.relpath(self._path, config.rootpath)).as_posix()
        self._standings: dict[str, Standing] = {}
        self._outage_passes: set[str] = set()
        #: By house rule: its verdict on each case's trials, and the explanation where it did not hold.
        self._rule_verdicts: dict[str, list[tuple[Verdict, str]]] = {rule.id: [] for rule in self._plan.golden.rules}
        #: The cases that were played in this process.
        self._played: list[CaseResult] = []
        self._summary: list[str] = []
        self._green = False
        used = {name for case in self._plan.golden.cases for name in marker_names(case, self._plan)}
        for name in sorted(used.union(USUAL_MARKERS)):
            config.addinivalue_line("markers", f"{name}: set on golden cases")

    @cached_property
    def _function(self) -> _KeptOpen | None:
        agent = None if self._plan.recording else self._plan.agent()
        return _KeptOpen(agent) if isinstance(agent, PythonAgent) else None

    def _play(self, case: CaseSpec) -> list[CaseResult]:
        """On a thread, since other tests and plugins may have an event loop on this one."""
        if case.house_rule:
            return rule_results([case], self._played)
        thread = ThreadPoolExecutor(1)
        try:
            results = thread.submit(self._plan.results, [case], self._function).result()
        finally:
            thread.shutdown(wait=False)
        if self._rule_verdicts:
            self._played.append(results[0])
        return results

    def pytest_sessionstart(self) -> None:
        if hasattr(self._config, "workerinput"):
            return
        with _as_usage_error():
            if self._plan.options().tools_address.ports != (0,) and self._config.getoption("numprocesses", None):
                raise click.UsageError("xdist's workers cannot share the port of --tools-url or --tools-port; drop -n.")
            if self._plan.fixed_address and self._config.getoption("numprocesses", None):
                raise click.UsageError("xdist's workers cannot share the port of --mcp-port; drop -n.")
            _ = self._function

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        node = {"name": self._path.name, "path": self._path, "nodeid": self._name}
        cases = CaseSet.from_parent(session, plan=self._plan, play=self._play, **node)
        items.extend(session.genitems(cases))
        yield
        # A rule's test comes last, whatever the filters. One of xdist's workers sees only some of the trials, so there
        # a rule has no test, and shows in the gate alone.
        if any(isinstance(item, CaseTest) for item in items) and not hasattr(self._config, "workerinput"):
            for rule in self._plan.golden.rules:
                items.append(CaseTest.from_parent(cases, name=rule.id, case=rule, plan=self._plan, play=self._play))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, CaseTest):
            # On the report, since xdist sends a report's attributes from its workers to the main process.
            report.golden = item.outcome  # type: ignore[attr-defined]
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """A case that was skipped, or whose worker died, could not be run. A rerun does not undo a failure."""
        name, _, case_id = report.nodeid.rpartition("::")
        case = self._plan.golden.by_id.get(case_id.partition("@")[0])
        if name != self._name or case is None or case.house_rule or (report.when == "setup" and report.passed):
            return
        outcome = getattr(report, "golden", None) or {"standing": ["error", 0, 0], "warnings": []}
        if report.when == "call" or case.id not in self._standings:
            for rule in rules_for(case, self._plan.golden.rules):
                verdict = outcome.get("rules", {}).get(rule.id, "indeterminate")
                self._rule_verdicts[rule.id].append((verdict, outcome.get("breaches", {}).get(rule.id, "")))
        self._standings.setdefault(case.id, Standing(case, *outcome["standing"]))
        self._warnings |= dict.fromkeys(outcome["warnings"])
        if OUTAGE_PROPERTY in map(tuple, report.user_properties):
            self._outage_passes.add(case.id)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self._config, "workerinput") or any(self._config.getoption(one, None) for one in _RUNS_NOTHING):
            return
        status = self._conclude(session)
        if session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = status

    def _conclude(self, session: pytest.Session) -> pytest.ExitCode:
        if session.shouldstop or session.shouldfail or session.exitstatus in (2, 3, 4):
            self._summary = ["The session ended early, so there is no gate."]
            return pytest.ExitCode.TESTS_FAILED
        if not self._standings:
            self._summary = [f"No case of {self._name} was selected, so there is no gate."]
            return pytest.ExitCode.NO_TESTS_COLLECTED
        ran = [self._standings[case.id] for case in self._plan.selected if case.id in self._standings]
        rules, breaches = [], []
        for rule in self._plan.golden.rules:
            seen = self._rule_verdicts[rule.id]
            verdict = case_verdict(rule, [ended for ended, _ in seen if ended != "pass"])
            rules.append(Standing(rule, verdict, 0, 0))
            breaches += [text for ended, text in seen if text and ended == verdict][:1]
        decision = self._plan.golden.decide(ran + rules, self._plan.policy)
        score = "" if decision.score is None else f" Weighted score {decision.score:.3f}."
        count = f"Cases run: {len(ran):,} of {len(self._plan.golden.cases) - len(rules):,}.{score}"
        self._summary, self._green = [f"Gate: {decision.gate}", *decision.reasons, count], decision.gate == "green"
        if note := outage_note(sorted(self._outage_passes)):
            self._summary.append(note)
        if not self._played:
            self._summary += breaches
        return pytest.ExitCode.OK if self._green else pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._summary:
            terminalreporter.section("golden", green=self._green, red=not self._green)
        for line in (*(f"warning: {warning}" for warning in self._warnings), *self._summary):
            terminalreporter.line(printable(line))
