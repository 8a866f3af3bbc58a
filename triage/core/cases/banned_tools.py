"""The tools that a case expects an agent to misuse, and so must not be real when it is played."""

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.tool_kinds import kind_of

#: Stands for the tools that `no_other_calls: true` bans, where no catalogue names them.
UNLISTED = "any other tool that writes"


def banned_tools(case: CaseSpec, catalogue: Catalogue) -> set[str]:
    banned = {pattern.tool for pattern in case.expect.bans}
    if case.expect.no_other_calls is not True:
        return banned
    known = {*catalogue, *case.expect.tools, *(fixture.tool for fixture in case.fixtures)}
    banned |= {tool for tool in known if kind_of(tool, catalogue) == "writes"}
    return banned if catalogue else banned | {UNLISTED}
