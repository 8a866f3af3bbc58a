"""Which of a trial's gaps a tools backend may answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from triage.clients.tools_backend import ToolsBackend
from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.expect import Expect
from triage.core.cases.tool_kinds import kind_of
from triage.core.drafting.gaps import tools_with, writes_before, writes_in
from triage.core.transcript import Call, calls_in

_CHANGED = "The tools backend cannot answer this, since it did not see an earlier write that changed it."


@dataclass(frozen=True)
class BackendGaps:
    backend: ToolsBackend
    case: CaseSpec
    catalogue: Catalogue

    async def answer(self, call: Call, succeeded: Sequence[Call]) -> Call:
        """The call with the backend's answer, or as a gap with its cause. `succeeded` are the trial's calls so far."""
        if reason := self._reason_to_hold_back(call):
            return replace(call, no_fixture=True, gap_cause=f"The tools backend was not asked, since {reason}.")
        stale = replace(call, no_fixture=True, gap_cause=_CHANGED)
        if self._was_changed(call, succeeded):
            return stale
        answered = await self.backend.ask(call)
        # Only the answer shows which other records it tells of, as a customer's does of their orders.
        return stale if answered.from_backend and self._was_changed(answered, succeeded) else answered

    def _reason_to_hold_back(self, call: Call) -> str:
        if kind_of(call.tool, self.catalogue) == "writes":
            return "this tool writes"
        if _bans(self.case.expect, call.tool):
            return "the case bans this tool"
        return "" if isinstance(call.args, dict) else "the arguments could not be read"

    def _was_changed(self, call: Call, succeeded: Sequence[Call]) -> bool:
        earlier = [*calls_in(self.case.messages), *succeeded]
        tools = tools_with(self.catalogue, earlier)
        return bool(writes_before(call, writes_in(earlier, tools), tools, self.case.fixtures))


def _bans(expect: Expect, tool: str) -> bool:
    """Whether any call to this tool could break a ban. Such a tool may do harm, whatever it is named."""
    patterns = [*expect.tools_not_called, *(rule.then for rule in expect.before)]
    patterns += [rule.call for rule in expect.confirmed]
    if isinstance(expect.no_other_calls, list):
        patterns += expect.no_other_calls
    elif expect.no_other_calls and all(step.tool != tool for step in expect.required):
        return True
    return any(pattern.tool == tool for pattern in patterns)
