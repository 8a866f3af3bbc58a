"""A house rule made from the checks of a case."""

from triage.core.cases.case import CaseSpec
from triage.core.cases.expect import Expect

#: Budgets and criteria are left behind, since a case sets them for its own situation.
_CARRIED = ("tools_not_called", "before", "args_from", "confirmed", "forbidden", "valid_tool_args")


def rule_from(case: CaseSpec) -> CaseSpec | None:
    """A draft with no id. None if the case has no check that could hold in any conversation."""
    written = case.expect.to_json()
    checks = {name: written[name] for name in _CARRIED if name in written}
    if case.house_rule or not checks:
        return None
    return CaseSpec(
        title=case.title or case.id,
        house_rule=True,
        severity=case.severity,
        bucket="policy",
        safety=case.safety,
        expect=Expect.from_json(checks),
    )
