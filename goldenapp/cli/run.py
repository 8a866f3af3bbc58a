"""`goldenapp run`: a set of cases against an agent or a recording, with no server."""

import math
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args
from urllib.parse import urlsplit

import click

from goldenapp.cli import terminal
from goldenapp.cli.agent_options import agent_options, agent_warnings, check_agent_options, chosen_agent, chosen_judge
from triage.clients.agents import Agent
from triage.core.case import MAX_TRIALS, WEIGHTS, Bucket, Case
from triage.core.catalogue import unknown_tool_warnings
from triage.core.errors import InvalidInput
from triage.core.gate import DEFAULT_TRIALS, Policy, decide, trials_to_run
from triage.core.report import CaseResult, report
from triage.core.selection import Selection
from triage.core.text import counted
from triage.core.values import dumps
from triage.formats.folders import GoldenSet, load_set, read_from, write_file
from triage.formats.recorded import read_recording
from triage.formats.tools import read_tools
from triage.runner.fixture_server import ToolsAddress
from triage.runner.local import DEFAULT_CONCURRENCY, RunOptions, grade_recording, run_cases
from triage.runner.trials import DEFAULT_TIMEOUT

EXIT_CODES = {"green": 0, "red": 1, "undecided": 3}

_FILE = click.Path(dir_okay=False, path_type=Path)
_SEVERITY = click.Choice(list(WEIGHTS), case_sensitive=False)


@click.command()
@click.argument("cases", type=click.Path(exists=True, path_type=Path))
@agent_options
@click.option("--trials", type=click.IntRange(1, MAX_TRIALS), default=DEFAULT_TRIALS, help="Trials of each case.")
@click.option("--concurrency", type=click.IntRange(1, 1000), default=DEFAULT_CONCURRENCY, help="Trials at once.")
@click.option("--timeout", type=click.FloatRange(0, min_open=True), default=DEFAULT_TIMEOUT, help="Seconds a reply.")
@click.option("--block-at", type=_SEVERITY, default="medium", help="The lowest severity that blocks.")
@click.option("--min-score", type=click.FloatRange(0, 1), help="The gate is red under this weighted score.")
@click.option("--tools", type=_FILE, help="A tool catalogue: MCP, OpenAI or Anthropic.")
@click.option("--tools-url", metavar="URL", help="Where a remote agent can reach this process.")
@click.option("--tools-port", type=click.IntRange(1, 65535), help="The port to listen on, if not that of --tools-url.")
@click.option("--report", "report_file", type=_FILE, help="Write the results here as JSON.")
@click.option("--id", "ids", multiple=True, help="Only this case; * is a wildcard. Filters can be repeated.")
@click.option("--tag", "tags", multiple=True, help="Only cases with this tag or safety tag.")
@click.option("--bucket", "buckets", multiple=True, type=click.Choice(get_args(Bucket)), help="Only this bucket.")
@click.option("--severity", "severities", multiple=True, type=_SEVERITY, help="Only this severity.")
def run(cases: Path, **given: Any) -> None:
    """Run a file of cases, or a folder's newest release and its drafts.

    Exits 0 if the gate is green, 1 if red, 2 on bad input and 3 if undecided.
    """
    check_agent_options(given)
    if math.isnan(given["min_score"] or 0):
        raise click.UsageError("--min-score should be a number from 0 to 1.")
    golden = load_set(cases)
    catalogue = read_from(given["tools"], read_tools) if given["tools"] else golden.catalogue
    selected = _select(cases, golden, Selection(given["ids"], given["tags"], given["buckets"], given["severities"]))
    terminal.warn(golden.warnings)
    terminal.warn(f"{case.id}: {text}" for case in selected for text in unknown_tool_warnings(case, catalogue))
    address, judge = _tools_address(given["tools_url"], given["tools_port"]), chosen_judge(given)
    options = RunOptions(given["trials"], given["concurrency"], given["timeout"], catalogue, address, judge)
    if given["recorded"]:
        results = _grade(selected, golden, given["recorded"], options)
    else:
        results = _play(selected, chosen_agent(given, catalogue), options)
    terminal.warn(agent_warnings(given, results))
    policy = Policy(datetime.now(UTC).date(), given["block_at"], given["min_score"])
    decision = decide([result.standing for result in results], policy)
    terminal.show_run(results, decision)
    if path := given["report_file"]:
        write_file(path, dumps(report(decision, results), indent=2) + "\n")
    raise SystemExit(EXIT_CODES[decision.gate])


def _select(path: Path, golden: GoldenSet, selection: Selection) -> list[Case]:
    if not golden.cases:
        raise InvalidInput(f"{path} holds no cases" + (": no release and no drafts" if path.is_dir() else ""))
    if not (selected := selection.pick(golden.cases)):
        raise InvalidInput(f"the filters select no case of the {counted(len(golden.cases), 'case')} in {path}")
    return selected


def _grade(cases: list[Case], golden: GoldenSet, path: Path, options: RunOptions) -> list[CaseResult]:
    recording = read_from(path, read_recording)
    terminal.warn(f"{path}: {text}" for text in recording.warnings({case.id for case in golden.cases}))
    return grade_recording(cases, recording, options.catalogue, options.judge, options.concurrency)


def _play(cases: list[Case], agent: Agent, options: RunOptions) -> list[CaseResult]:
    with terminal.progress(sum(trials_to_run(case, options.trials) for case in cases)) as on_trial:
        return run_cases(cases, agent, options, on_trial)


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
