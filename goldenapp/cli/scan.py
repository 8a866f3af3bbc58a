"""`goldenapp scan`: house rules checked on a file of sessions, with no server."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import aclosing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from goldenapp.cli import terminal
from goldenapp.cli.agent_options import chosen_judge, judge_options
from goldenapp.cli.convert_sessions import file_chunks, map_option
from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue, unknown_tool_warnings
from triage.core.errors import InvalidInput
from triage.core.results.house_rules import breach_in, grade_rule
from triage.core.session import SessionData
from triage.core.text import counted
from triage.formats.case_files.jsonl import jsonl_line
from triage.formats.chat.tools import read_tools
from triage.formats.files.disk import read_from
from triage.formats.release_files.golden_folder import load_set
from triage.formats.session_files.reader import Rejected, SessionReader
from triage.runner.house_rules import judged
from triage.runner.trials import DEFAULT_TIMEOUT

if TYPE_CHECKING:
    from triage.clients.judge import JudgeClient

BROKEN, UNREADABLE = 1, 2


class _Scan:
    """Prints each breach as it is found, and keeps count."""

    def __init__(self, rules: Sequence[CaseSpec], catalogue: Catalogue, judge: "JudgeClient | None") -> None:
        self._rules, self._catalogue, self._judge = rules, catalogue, judge
        self.sessions = self.broken = self.rejected = 0
        #: By rule: in how many sessions it could not be told, and the reason in the first.
        self.untold: Counter[str] = Counter()
        self.why_untold: dict[str, str] = {}

    async def read(self, file: Path, mapping: dict[str, str] | None) -> None:
        async with aclosing(self._judge) if self._judge else nullcontext():
            for item in SessionReader(mapping).read(file_chunks(file)):
                if isinstance(item, Rejected):
                    terminal.warn([f"{file}: line {item.line}: {item.reason}"])
                    self.rejected += 1
                else:
                    await self._check(item.with_id())

    async def _check(self, session: SessionData) -> None:
        broke_one = False
        for rule in self._rules:
            graded = grade_rule(rule, session.transcript, self._catalogue)
            if self._judge and graded.has("criteria"):
                graded = await judged(graded, rule, session.transcript, self._judge)
            if breach := breach_in(rule, graded, session.transcript):
                line = {"session": session.id, "rule": rule.id, "reason": breach.reason}
                click.echo(jsonl_line(line).encode(), nl=False)
                broke_one = True
            elif graded.verdict != "pass":
                self.untold[rule.id] += 1
                self.why_untold.setdefault(rule.id, graded.summary)
        self.sessions += 1
        self.broken += broke_one


@click.command()
@click.argument("rules", type=click.Path(exists=True, path_type=Path))
@click.argument("sessions", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--tools", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A tool catalogue.")
@map_option
@judge_options
def scan(rules: Path, sessions: Path, tools: Path | None, mapping: dict[str, str] | None, **given: Any) -> None:
    """Print a line for each house rule that a session breaks. RULES is a file of cases, or a golden folder.

    Exits 1 if a rule is broken; else 2 if some of the file could not be read.
    """
    golden = load_set(rules)
    if not golden.rules:
        raise InvalidInput(f'{rules} holds no house rule: a case with "house_rule": true and no input')
    catalogue = read_from(tools, read_tools) if tools else golden.catalogue
    terminal.warn(golden.warnings)
    for rule in golden.rules:
        terminal.warn(f"{rule.id}: {text}" for text in unknown_tool_warnings(rule, catalogue))

    found = _Scan(golden.rules, catalogue, chosen_judge(given | {"timeout": DEFAULT_TIMEOUT}))
    asyncio.run(found.read(sessions, mapping))
    if not found.sessions:
        raise InvalidInput(f"{sessions} holds no session that could be read")
    for rule_id, count in found.untold.items():
        terminal.warn([f"{rule_id} could not be told in {counted(count, 'session')}. {found.why_untold[rule_id]}"])
    click.echo(f"{found.broken:,} of {counted(found.sessions, 'session')} broke a house rule.", err=True)
    if found.broken:
        raise SystemExit(BROKEN)
    raise SystemExit(UNREADABLE if found.rejected else 0)
