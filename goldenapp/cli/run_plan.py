"""What the options of a run come to. The command, the pytest plugin and the Python API share it, and its gate."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import click

from goldenapp.cli.agent_options import Given, check_agent_options, chosen_agent, chosen_judge, http_shape
from triage.clients.agents import AgentClient
from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue, unknown_tool_warnings
from triage.core.cases.selection import Selection
from triage.core.connections.allowed_urls import check_address
from triage.core.errors import InvalidInput
from triage.core.results.gate import GateDecision, Policy
from triage.core.results.golden_set import GoldenSet
from triage.core.results.house_rules import rule_results
from triage.core.results.report import CaseResult, TrialResult, report
from triage.core.text import counted
from triage.core.values import JsonObject, digest
from triage.formats.chat.recorded import Recording, read_recording
from triage.formats.chat.tools import read_tools
from triage.formats.files.charsets import decode
from triage.formats.files.disk import read_from
from triage.formats.release_files.golden_folder import load_set
from triage.runner.fixed_address import FixedAddress
from triage.runner.fixture_server import ToolsAddress
from triage.runner.local import RunOptions, grade_recording, run_cases
from triage.runner.trials import NO_CATALOGUE_TO_FIX

#: The options that say which agent answers. A change in any, or in a file that one names, empties the cache.
_AGENT = ("agent_version", "agent", "model", "model_url", "replay", "agent_options", "system_prompt")


@dataclass(frozen=True)
class Plan:
    given: Given
    golden: GoldenSet
    selected: list[CaseSpec]
    catalogue: Catalogue
    policy: Policy

    @cached_property
    def recording(self) -> Recording | None:
        return read_from(self.given["recorded"], read_recording) if self.given["recorded"] else None

    @cached_property
    def fixed_address(self) -> FixedAddress | None:
        """One for all the runs of this plan, since pytest makes a run of each case and the agent outlives them."""
        port, by_header = self.given.get("mcp_port"), bool(self.given.get("mcp_by_header"))
        if shape := http_shape(self.given):
            port, by_header = port or shape.mcp_port, by_header or shape.mcp_by_header
        if by_header and not port:
            raise InvalidInput("--mcp-by-header goes with --mcp-port")
        if port and not self.catalogue:
            raise InvalidInput(NO_CATALOGUE_TO_FIX)
        return FixedAddress(port, by_header) if port else None

    def blocks(self, case: CaseSpec) -> bool:
        return self.policy.blocks(self.golden.as_gated(case))

    def warnings(self) -> list[str]:
        originals = [case for case in (*self.selected, *self.golden.rules) if not case.parent]
        tools = [f"{case.id}: {text}" for case in originals for text in unknown_tool_warnings(case, self.catalogue)]
        marks = [(case.id, mark) for case in originals if (mark := case.known_failing)]
        ended = [
            f"{one}: its known-failure mark ended on {m.until}" for one, m in marks if not m.holds_on(self.policy.today)
        ]
        strays = (
            self.recording.warnings({case.id for case in self.golden.cases if not case.house_rule})
            if self.recording
            else []
        )
        rules = {rule.id for rule in self.golden.rules}
        idle = []
        for case in originals:
            idle += [f'{case.id}: exempt_from: there is no house rule "{one}"' for one in set(case.exempt_from) - rules]
        return [*self.golden.warnings, *tools, *ended, *idle, *(f"{self.given['recorded']}: {text}" for text in strays)]

    def agent(self) -> AgentClient:
        return chosen_agent(self.given, self.catalogue)

    def options(self) -> RunOptions:
        """New each time, since a run closes its judge."""
        given = self.given
        address = replace(_tools_address(given["tools_url"], given["tools_port"]), fixed=self.fixed_address)
        limits = given["trials"], given["concurrency"], given["timeout"]
        options = RunOptions(
            *limits, self.catalogue, address, chosen_judge(given), tools_backend=given.get("tools_backend") or ""
        )
        options = replace(options, rules=self.golden.rules)
        if not given["cache"]:
            return options
        from triage.clients.file_cache import FileCache

        return replace(options, cache=FileCache(given["cache"]), agent_version=self._digest_of(_AGENT))

    @property
    def judge_label(self) -> str:
        """Changes with whatever could change a finding."""
        name = (self.given["judge"] or "").partition(":")[2]
        return name and f"{name} #{self._digest_of(('judge', 'judge_url', 'judge_options'))[:6]}"

    def _digest_of(self, names: Sequence[str]) -> str:
        values = (self.given[name] for name in names)
        return digest([read_from(value, decode) if isinstance(value, Path) else value for value in values])

    def results(
        self,
        cases: Sequence[CaseSpec],
        agent: AgentClient | None = None,
        on_trial: Callable[[TrialResult], None] | None = None,
    ) -> list[CaseResult]:
        """The results of these cases, and then those of the house rules on their trials."""
        options = self.options()
        if self.recording:
            judge, rules = options.judge, options.rules
            played = grade_recording(cases, self.recording, self.catalogue, judge, options.concurrency, rules)
        else:
            played = run_cases(cases, agent or self.agent(), options, on_trial)
        return played + rule_results(options.rules, played)

    def decide(self, results: Sequence[CaseResult]) -> GateDecision:
        return self.golden.decide([result.standing for result in results], self.policy)

    def report(self, results: Sequence[CaseResult], decision: GateDecision) -> JsonObject:
        release = {"release": self.golden.release} if self.golden.release else {}
        return release | report(decision, results, judge=self.judge_label)


def plan_from(given: Given, golden: GoldenSet | None = None) -> Plan:
    """`golden` is the set that the options name, if the caller has read it already."""
    check_agent_options(given)
    _check_options(given)
    if golden is None:
        golden = load_set(given["cases"])
    catalogue = _catalogue(str(given["tools"])) if given["tools"] else golden.catalogue
    policy = Policy(datetime.now(UTC).date(), given["block_at"], given["min_score"])
    return Plan(given, golden, _select(given["cases"], golden, given), catalogue, policy)


def _catalogue(source: str) -> Catalogue:
    if not source.lower().startswith(("http://", "https://")):
        return read_from(Path(source), read_tools)
    from triage.clients.mcp_catalogue import fetch_catalogue

    try:
        return fetch_catalogue(source, {})
    except InvalidInput as error:
        raise error.at("--tools") from None


def _check_options(given: Given) -> None:
    for name in ("min_score", "timeout", "max_jump"):
        if not math.isfinite(given[name] or 0):
            raise click.UsageError(f"--{name.replace('_', '-')} should be a number.")
    if given["cache"] and not (given["agent_version"] or "").strip():
        raise click.UsageError("--cache needs --agent-version, or a changed agent would pass on its old replies.")
    if given["cache"] and given["recorded"]:
        raise click.UsageError("--cache does not go with --recorded, which calls no agent.")
    if given.get("tools_backend"):
        if given["recorded"]:
            raise click.UsageError("--tools-backend does not go with --recorded, which calls no tool.")
        try:
            check_address(given["tools_backend"])
        except InvalidInput as error:
            raise error.at("--tools-backend") from None


def _select(path: Path, golden: GoldenSet, given: Given) -> list[CaseSpec]:
    if not golden.cases:
        raise InvalidInput(f"{path} holds no cases" + (": no release and no drafts" if path.is_dir() else ""))
    cases = [case for case in golden.cases if not case.house_rule]
    if not cases:
        raise InvalidInput(
            f"no case is selected: {path} holds only house rules, which are checked on the trials of cases. "
            "To check them on sessions, use goldenapp scan"
        )
    selected = Selection(given["ids"], given["tags"], given["buckets"], given["severities"]).pick(cases)
    selected = [case for case in selected if case.id in golden.drafts or not given["only_drafts"]]
    selected = [case for case in selected if not (given["no_variants"] and case.parent in golden.by_id)]
    if not selected:
        raise InvalidInput(f"the filters select no case of the {counted(len(cases), 'case')} in {path}")
    _refuse_idle_filters(golden, given)
    require_similarity_extra(selected)
    return _under_parents(selected)


def require_similarity_extra(cases: Sequence[CaseSpec]) -> None:
    """Refuses cases with a `similar_to` check if the packages that it needs are not installed."""
    if (needy := next((case for case in cases if case.expect.similar_to), None)) and not find_spec("onnxruntime"):
        raise InvalidInput(f"{needy.id} has a similar_to check; install the runner with its [similarity] extra")


def _refuse_idle_filters(golden: GoldenSet, given: Given) -> None:
    """A misspelt filter beside a good one would leave cases out unnoticed."""
    idle = [f"--id {one}" for one in given["ids"] if not Selection(ids=[one]).pick(golden.cases)]
    idle += [f"--tag {one}" for one in given["tags"] if not Selection(tags=[one]).pick(golden.cases)]
    if idle:
        raise InvalidInput(*(f"{one} fits no case; correct it or remove it" for one in idle))


def _under_parents(cases: list[CaseSpec]) -> list[CaseSpec]:
    places = {case.id: place for place, case in enumerate(cases)}
    return sorted(cases, key=lambda case: (places.get(case.parent, places[case.id]), bool(case.parent)))


def _tools_address(url: str | None, port: int | None) -> ToolsAddress:
    if url is None:
        return ToolsAddress(ports=(port or 0,))
    try:
        parts = urlsplit(url)
        port = port or parts.port
    except ValueError as error:
        raise InvalidInput(f"--tools-url: {error}") from None
    if parts.scheme not in ("http", "https") or not parts.hostname or not port:
        raise InvalidInput("--tools-url should be like http://this-host:8100, or come with --tools-port")
    local = parts.hostname == "localhost" or parts.hostname.startswith("127.")
    return ToolsAddress(parts.hostname if local else "0.0.0.0", (port,), url)
