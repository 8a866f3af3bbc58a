"""Slips that leave a check with nothing to catch.

They are refused where a case comes in, and not by its schema: one that was stored or released with a slip must
still open, so that it can be corrected. Until then, that check cannot pass.
"""

from collections.abc import Iterable, Iterator

from triage.core.cases.case import CaseSpec
from triage.core.cases.expect import Expect
from triage.core.cases.json_schemas import applied
from triage.core.cases.patterns import names_several
from triage.core.text import shorten


def slips_in(case: CaseSpec) -> list[str]:
    """Each with its place in the case."""
    slips = list(_in_checks(case.expect, "expect"))
    for place, fixture in enumerate(case.fixtures):
        patterns = [fixture, *fixture.after_calls, *fixture.until_calls]
        slips += [f"fixtures.{place}: {slip}" for slip in _in_names(pattern.tool for pattern in patterns)]
    for place, swap in enumerate(case.variants.invalid):
        slips += _in_checks(swap.expect, f"variants.invalid.{place}.expect")
    return slips


def slips_in_check(expect: Expect, check: str) -> list[str]:
    if check == "final_schema":
        flaw = applied(expect.final_schema or {}).flaw
        return [flaw] if flaw else []
    if not _in_names(expect.tools):
        return []
    return _in_names(sorted(expect.only(check).tools))


def _in_checks(expect: Expect, place: str) -> Iterator[str]:
    for check in expect.checks:
        yield from (f"{place}.{check}: {slip}" for slip in slips_in_check(expect, check))


def _in_names(tools: Iterable[str]) -> list[str]:
    slips = []
    for tool in tools:
        if names_several(tool):
            slips.append(f'"{shorten(tool)}" is not one tool, so no call can fit it; list each name by itself')
        elif not tool.isprintable() or "\ufffd" in tool:
            slips.append(f'"{shorten(tool)}" holds an invisible character, so no call can fit it; type the name again')
    return slips
