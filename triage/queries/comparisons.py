"""Two stored runs compared, and the run that a new one is measured against."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from triage.core.comparison import DEFAULT_JUMP_PERCENT, Change, Comparison, change_between, compare
from triage.core.errors import Conflict
from triage.core.summary import Summary
from triage.core.trajectories import Pair, align_trials
from triage.core.transcript import Transcript
from triage.models.projects import Project
from triage.models.run_digests import RunDigest
from triage.models.runs import Purpose, Result, Run, RunStatus, Trial
from triage.queries.runs import get_result, results_of, telling_trial


def comparable_runs(project: Project) -> QuerySet[Run]:
    return project.runs.filter(status=RunStatus.FINISHED, purpose=Purpose.REGULAR).order_by("-id")


def summaries(run: Run) -> list[Summary]:
    if run.status != RunStatus.FINISHED:
        raise Conflict(f"Run {run.pk} is {run.status}. Only finished runs can be compared.")
    stored = RunDigest.objects.filter(run=run).values_list("results", flat=True).first()
    if stored is None:
        return [result.summarised(run.judge_label) for result in results_of(run)]
    rows: dict[int, list[Any]] = {pk: rest for pk, *rest in run.results.values_list("pk", "key", "verdict", "parent")}
    return [
        Summary(row[0], version, row[1] or "error", digests, judge, run.judge_label, usage, row[2])
        for pk, (version, digests, judge, usage) in stored.items()
        if (row := rows.get(int(pk)))
    ]


def compare_runs(before: Run, after: Run, jump_percent: float | None = None) -> Comparison:
    limit = next(one for one in (jump_percent, after.max_jump_percent, DEFAULT_JUMP_PERCENT) if one is not None)
    return compare(summaries(before), summaries(after), limit)


def baseline_for(run: Run) -> Run | None:
    """The run before it, of the same suite or the whole set, on the same agent.

    Where jumps fail the gate it is the last green or accepted one: else a second run would make any jump the norm.
    """
    if not run.suite_id and not run.whole_set:
        return None
    alike = Q(suite=run.suite_id) if run.suite_id else Q(whole_set=True)
    earlier = comparable_runs(run.project).filter(alike, agent=run.agent_id, live=run.live, pk__lt=run.pk)
    if run.max_jump_percent is None:
        return earlier.first()
    return earlier.filter(Q(gate="green") | Q(jumps_accepted=True)).first() or earlier.filter(jumped=False).first()


@dataclass(frozen=True)
class CaseComparison:
    change: Change
    #: Each holds the baseline's, then the new run's.
    results: tuple[Result, Result]
    trials: tuple[Trial | None, Trial | None]
    steps: list[Pair]

    @property
    def parting(self) -> Pair | None:
        """The first call that is not the same in both."""
        return next((pair for pair in self.steps if pair.is_other_call), None)


def compare_case(before: Run, after: Run, key: str, numbers: tuple[str, str] = ("", "")) -> CaseComparison:
    """`numbers` picks a trial on each side."""
    old, new = get_result(before, key), get_result(after, key)
    trials = telling_trial(old, numbers[0]), telling_trial(new, numbers[1])
    change = change_between(old.summarised(before.judge_label), new.summarised(after.judge_label))
    steps = align_trials(*(trial.transcript if trial else Transcript() for trial in trials))
    return CaseComparison(change, (old, new), trials, steps)
