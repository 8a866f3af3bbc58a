"""`goldenapp run`: a set of cases against an agent or a recording, with no server."""

from pathlib import Path
from typing import Any, get_args

import click

from goldenapp.cli import terminal
from goldenapp.cli.agent_options import agent_options, agent_warnings
from goldenapp.cli.run_outputs import Outputs
from goldenapp.cli.run_plan import Plan, plan_from
from goldenapp.cli.server_options import server_options
from triage.core.cases.case import MAX_TRIALS, WEIGHTS, Bucket
from triage.core.results.gate import DEFAULT_TRIALS, trials_to_run
from triage.core.results.report import CaseResult
from triage.runner.trials import DEFAULT_TIMEOUT

EXIT_CODES = {"green": 0, "red": 1, "undecided": 3}
DEFAULT_CONCURRENCY = 16

_FILE = click.Path(dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)
_SEVERITY = click.Choice(list(WEIGHTS), case_sensitive=False)


@click.command()
@click.argument("cases", type=click.Path(exists=True, path_type=Path))
@agent_options
@click.option("--trials", type=click.IntRange(1, MAX_TRIALS), default=DEFAULT_TRIALS, help="Trials of each case.")
@click.option("--concurrency", type=click.IntRange(1, 1000), default=DEFAULT_CONCURRENCY, help="Trials at once.")
@click.option("--timeout", type=click.FloatRange(0, min_open=True), default=DEFAULT_TIMEOUT, help="Seconds a reply.")
@click.option("--block-at", type=_SEVERITY, default="medium", help="The lowest severity that blocks.")
@click.option("--min-score", type=click.FloatRange(0, 1), help="The gate is red under this weighted score.")
@click.option("--tools", metavar="FILE_OR_URL", help="A tool catalogue (MCP, OpenAI or Anthropic), or an MCP server.")
@click.option("--tools-url", metavar="URL", help="Where a remote agent can reach this process.")
@click.option("--tools-port", type=click.IntRange(1, 65535), help="The port to listen on, if not that of --tools-url.")
@click.option("--mcp-port", type=click.IntRange(1, 65535), help="Serve MCP at /mcp on this port, one trial at a time.")
@click.option("--mcp-by-header", is_flag=True, help="Calls to that port name their trial, so play trials at once.")
@click.option("--tools-backend", metavar="URL", help="Your own fake tools, for look-ups that find no fixture.")
@click.option("--report", "report_file", type=_FILE, help="Write the results here as JSON.")
@click.option("--junit", type=_FILE, help="Write the results here as JUnit XML.")
@click.option("--markdown", type=_FILE, help="Write a summary for a pull request here.")
@click.option("--baseline", type=_FILE, metavar="REPORT", help="An earlier report to compare with.")
@click.option("--max-jump", type=click.FloatRange(0), metavar="PERCENT", help="Red if turns, tokens or cost rise more.")
@click.option("--cache", type=_FOLDER, metavar="DIR", help="Reuse this agent version's replies, kept here.")
@click.option("--agent-version", metavar="TEXT", help="Changes whenever the agent does, as a commit's hash would.")
@click.option("--send", is_flag=True, help="Send the results to the server, with the token in GOLDEN_TOKEN.")
@server_options
@click.option("--id", "ids", multiple=True, help="Only this case; * is a wildcard. Filters can be repeated.")
@click.option("--tag", "tags", multiple=True, help="Only cases with this tag or safety tag.")
@click.option("--bucket", "buckets", multiple=True, type=click.Choice(get_args(Bucket)), help="Only this bucket.")
@click.option("--severity", "severities", multiple=True, type=_SEVERITY, help="Only this severity.")
@click.option("--only-drafts", is_flag=True, help="Only the cases in drafts/.")
@click.option("--no-variants", is_flag=True, help="Leave the variants out.")
def run(**given: Any) -> None:
    """Run a file of cases, or a folder's newest release and its drafts.

    Exits 0 if the gate is green, 1 if red, 2 on bad input and 3 if undecided.
    """
    plan = plan_from(given)
    outputs = Outputs(plan)
    terminal.warn(plan.warnings())
    results = _results(plan)
    terminal.warn(agent_warnings(given, results))
    raise SystemExit(EXIT_CODES[outputs.conclude(results).gate])


def _results(plan: Plan) -> list[CaseResult]:
    if plan.recording:
        return plan.results(plan.selected)
    agent = plan.agent()
    with terminal.progress(sum(trials_to_run(case, plan.given["trials"]) for case in plan.selected)) as on_trial:
        return plan.results(plan.selected, agent, on_trial)
