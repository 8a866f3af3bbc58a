"""The project's own gate: the set in force, on the current agent, at the project's bar."""

from dataclasses import dataclass
from typing import Any, cast

from django.utils import timezone

from triage.core.cases.case import Severity
from triage.core.results.families import Outcome
from triage.core.results.gate import Gate, Policy, gate_of
from triage.core.text import counted
from triage.models.projects import Project
from triage.models.runs import Purpose, Run, RunStatus
from triage.queries.cases import cases_in_force

_COLUMNS = ("key", "parent", "verdict", "severity", "is_safety", "house_rule", "version")


@dataclass(frozen=True)
class ProjectGate:
    run: Run
    #: What that run's results come to at the project's bar, with today's known failures.
    found: Gate
    reasons: list[str]
    #: What has changed since that run, in sentences.
    outdated: list[str]
    #: How many of its cases could have blocked it.
    blocking: int = 0

    @property
    def gate(self) -> Gate:
        """A green for another set or another agent says nothing of these."""
        return "undecided" if self.outdated and self.found == "green" else self.found


def latest_gate(project: Project) -> Run | None:
    """The last finished run on the current agent of what was then the set in force."""
    runs = project.runs.filter(status=RunStatus.FINISHED, purpose=Purpose.REGULAR, agent__is_current=True)
    return runs.filter(whole_set=True, behind_the_set=False).select_related("agent").order_by("-id").first()


def project_gate(project: Project) -> ProjectGate | None:
    if (run := latest_gate(project)) is None:
        return None
    policy = Policy(timezone.now().date(), cast(Severity, project.block_at))
    excused = set(project.cases.filter(mark__until__gte=policy.today).values_list("key", flat=True))
    rows: list[Any] = list(run.results.order_by("id").values_list(*_COLUMNS))
    outcomes = []
    blocks = {}
    for key, parent, verdict, severity, is_safety, house_rule, _ in rows:
        outcomes.append(Outcome(key, parent, verdict or "error", house_rule))
        blocks[key] = key not in excused and policy.reaches_bar(severity or "medium", is_safety=is_safety)
    blocking = [one for one in outcomes if blocks.get(one.parent, blocks[one.id])]
    found, reasons = gate_of(blocking, outcomes)
    outdated = _changes_since(run, played={row[-1] for row in rows})
    return ProjectGate(run, found, reasons, outdated, sum(not one.parent and not one.house_rule for one in blocking))


def versions_in_force(project: Project) -> set[int]:
    return set(cases_in_force(project).order_by().values_list("in_force", flat=True))


def _changes_since(run: Run, played: set[int]) -> list[str]:
    changes = []
    in_force = versions_in_force(run.project)
    if unplayed := len(in_force - played):
        changes.append(f"This result is older than the set: it lacks {counted(unplayed, 'new or changed case')}.")
    elif gone := len(played - in_force):
        changes.append(f"This result is older than the set: it counts {counted(gone, 'case')} retired since.")
    if agent_differs(run, run.agent.fingerprint, run.agent.label):
        changes.append(f"This result is older than the agent: {run.agent.label} has changed since.")
    return changes


def agent_differs(run: Run, fingerprint: str, label: str) -> bool:
    """Whether the run's agent, as it was then, differs from this. Without both fingerprints, the label tells."""
    if run.agent_fingerprint and fingerprint:
        return run.agent_fingerprint != fingerprint
    return run.agent_label != label
