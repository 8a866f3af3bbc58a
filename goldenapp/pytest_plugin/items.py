"""Each case as a test."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from goldenapp.cli.agent_options import agent_warnings
from goldenapp.cli.run_plan import Plan
from triage.core.cases.case import WEIGHTS, CaseSpec
from triage.core.results.report import CaseResult
from triage.formats.reports.explanations import excuse, explain, headline

#: Gives the case's result, and then those of the house rules on its trials.
Play = Callable[[CaseSpec], list[CaseResult]]

#: Declared even when no case has them, so that `-m critical` is no error under `--strict-markers`.
USUAL_MARKERS = (*WEIGHTS, "safety", "known_failing", "draft", "variant", "house_rule")
#: On a test's report, and so in pytest's own JUnit file, when an outage would also pass it.
OUTAGE_PROPERTY = ("passes_an_outage", "true")


class CaseFailed(Exception):
    """A case did not pass. The text is the whole explanation."""


def marker_names(case: CaseSpec, plan: Plan) -> list[str]:
    """Tags have a prefix: a case tagged `skip` must not be skipped."""
    gated = plan.golden.as_gated(case)
    traits = {
        "safety": gated.safety,
        "known_failing": gated.known_failing and gated.known_failing.holds_on(plan.policy.today),
        "house_rule": case.house_rule,
        "draft": case.id in plan.golden.drafts,
        "variant": case.parent,
        f"bucket_{case.bucket}": case.bucket,
    }
    tags = ["tag_" + re.sub(r"\W", "_", tag) for tag in (*case.tags, *case.safety)]
    return ["golden", gated.severity, *tags, *(name for name, holds in traits.items() if holds)]


class CaseSet(pytest.Collector):
    def __init__(self, *, plan: Plan, play: Play, **node: Any) -> None:
        super().__init__(**node)
        self.plan, self.play = plan, play

    def collect(self) -> Iterator["CaseTest"]:
        for case in self.plan.selected:
            yield CaseTest.from_parent(self, name=case.id, case=case, plan=self.plan, play=self.play)


class CaseTest(pytest.Item):
    def __init__(self, *, case: CaseSpec, plan: Plan, play: Play, **node: Any) -> None:
        super().__init__(**node)
        self.case, self._plan, self._play = case, plan, play
        #: What the gate needs, in a form that xdist can carry from a worker.
        self.outcome: dict[str, Any] | None = None
        self._excuse = excuse(plan.golden.as_gated(case))
        for name in (names := marker_names(case, plan)):
            self.add_marker(name)
        if "known_failing" in names:
            self.add_marker(pytest.mark.xfail(reason=self._excuse, raises=CaseFailed, strict=False))

    def runtest(self) -> None:
        result, *rules = self._play(self.case)
        standing, warnings = result.standing, agent_warnings(self._plan.given, [result])
        self.outcome = {"standing": [standing.verdict, standing.passes, standing.failures], "warnings": warnings}
        self.outcome["rules"] = {rule.case.id: rule.standing.verdict for rule in rules}
        self.outcome["breaches"] = {rule.case.id: explain(rule) for rule in rules if rule.trials}
        if result.passes_an_outage:
            self.user_properties.append(OUTAGE_PROPERTY)
        if standing.verdict == "pass":
            return
        if not self._plan.blocks(self.case):
            pytest.xfail(f"{self._excuse}: {headline(result)}")
        raise CaseFailed(explain(result))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return str(excinfo.value) if isinstance(excinfo.value, CaseFailed) else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"case {self.name}"
