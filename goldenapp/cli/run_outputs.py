"""Where a run's results go, besides the terminal. Each format is imported only when it is asked for."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from goldenapp.cli import terminal
from goldenapp.cli.run_plan import Plan
from goldenapp.cli.server_options import server_at
from triage.core.errors import Refusal
from triage.core.results.gate import GateDecision
from triage.core.results.report import CaseResult
from triage.core.results.summary import Summary, summaries_of
from triage.core.values import dumps
from triage.formats.files.decoding import loads
from triage.formats.files.disk import make_room, read_from, write_file

if TYPE_CHECKING:
    from triage.clients.server import ServerClient
    from triage.core.results.comparison import Comparison


class Outputs:
    """Made before the run, so that a slip in an option costs no call to the agent."""

    def __init__(self, plan: Plan) -> None:
        self._plan, given = plan, plan.given
        if given["max_jump"] is not None and not given["baseline"]:
            raise click.UsageError("--max-jump goes with --baseline.")
        self._baseline = read_from(given["baseline"], _summaries) if given["baseline"] else None
        self._server = server_at(given["server"], given["project"]) if given["send"] else None
        for path in filter(None, (given["report_file"], given["junit"], given["markdown"])):
            make_room(path)

    def conclude(self, results: Sequence[CaseResult]) -> GateDecision:
        plan = self._plan
        decision, comparison = plan.decide(results), None
        if self._baseline is not None:
            decision, comparison = self._compared(self._baseline, results, decision)
        terminal.show_run(results, decision, plan.golden, comparison)
        self._write(results, decision, comparison)
        if self._server:
            self._send(self._server, results, decision)
        return decision

    def _compared(
        self, baseline: Sequence[Summary], results: Sequence[CaseResult], decision: GateDecision
    ) -> tuple[GateDecision, "Comparison"]:
        from triage.core.results.comparison import DEFAULT_JUMP_PERCENT, compare, with_jumps

        limit, now = self._plan.given["max_jump"], summaries_of(self._plan.report(results, decision))
        comparison = compare(baseline, now, DEFAULT_JUMP_PERCENT if limit is None else limit)
        if limit is not None and not comparison.totals:
            terminal.warn(["--max-jump checked nothing: the baseline has no figures for a case that ended alike."])
        return decision if limit is None else with_jumps(decision, comparison), comparison

    def _write(self, results: Sequence[CaseResult], decision: GateDecision, comparison: "Comparison | None") -> None:
        given, golden = self._plan.given, self._plan.golden
        if path := given["report_file"]:
            compared = {"comparison": comparison.to_json()} if comparison else {}
            whole = self._plan.report(results, decision) | compared
            write_file(path, dumps(whole, indent=2) + "\n")
        if path := given["junit"]:
            from triage.formats.reports.junit import write_junit

            write_file(path, write_junit(results, decision, golden))
        if path := given["markdown"]:
            from triage.formats.reports.markdown import write_markdown

            write_file(path, write_markdown(results, decision, golden, comparison))

    def _send(self, server: "ServerClient", results: Sequence[CaseResult], decision: GateDecision) -> None:
        """A server that is down does not change the gate."""
        from triage.clients.checkout import commit_and_branch
        from triage.formats.reports.upload import report_to_send

        commit, branch = commit_and_branch(os.environ)
        origin = {"commit": commit, "branch": branch, "agent_version": self._plan.given["agent_version"] or ""}
        body = report_to_send(self._plan.report(results, decision) | origin, results, decision)
        try:
            answer = server.request("POST", "/run-reports", body)
        except Refusal as refusal:
            terminal.warn([f"the results were not sent: {refusal}"])
            return
        terminal.warn(f"{one['id']} joined no history: {one['reason']}" for one in answer["unknown"])
        if answer["id"]:
            click.echo(f"Sent as run {answer['id']}: {server.link(answer['path'])}")


def _summaries(data: bytes) -> list[Summary]:
    return summaries_of(loads(data))
