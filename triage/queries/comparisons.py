"""Two stored runs compared, and the run that a new one is measured against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from math import inf

from django.db.models import Q, QuerySet

from triage.core.errors import Conflict
from triage.core.results.columns import ColumnComparison, RunColumns
from triage.core.results.comparison import DEFAULT_JUMP_PERCENT, Comparison, Jump, ResultChange, change_between, compare
from triage.core.results.summary import Summary, with_variants_noted
from triage.core.results.trial_diff import StepPair, align_trials
from triage.core.transcript import Transcript
from triage.models.projects import Project
from triage.models.run_digests import RunDigest
from triage.models.runs import Purpose, Result, Run, RunStatus, Trial
from triage.queries.runs import get_result, results_of, telling_trial


def comparable_runs(project: Project) -> QuerySet[Run]:
    return project.runs.filter(status=RunStatus.FINISHED, purpose=Purpose.REGULAR).order_by("-id")


def _columns_of(run: Run) -> RunColumns:
    if run.status != RunStatus.FINISHED:
        raise Conflict(f"Run {run.pk} is {run.status}. Only finished runs can be compared.")
    if stored := RunDigest.objects.filter(run=run).values_list("results", flat=True).first():
        return RunColumns(**stored)
    return RunColumns.of({result.pk: result.summarised() for result in results_of(run)})


def summaries(run: Run) -> list[Summary]:
    columns = _columns_of(run)
    places = {row: at for at, row in enumerate(columns.rows)}
    names = run.results.order_by("id").values_list("pk", "key", "parent")
    return [columns.summary(places[row], run.judge_label, key, parent) for row, key, parent in names]


def _jump_limit(after: Run, asked: float | None) -> float:
    return next(one for one in (asked, after.max_jump_percent, DEFAULT_JUMP_PERCENT) if one is not None)


def compare_runs(before: Run, after: Run, jump_percent: float | None = None) -> Comparison:
    return compare(summaries(before), summaries(after), _jump_limit(after, jump_percent))


def compare_columns(before: Run, after: Run, jump_percent: float | None = None) -> ColumnComparison:
    """For a page, which names only a few of the cases."""
    judges = before.judge_label, after.judge_label
    return ColumnComparison(_columns_of(before), _columns_of(after), judges, _jump_limit(after, jump_percent))


def _summarised(run: Run, results: Sequence[Result]) -> dict[int, Summary]:
    """By row, those of the results that are in this run, each with a note of its variants."""
    own = {result.pk: result for result in results if result.run_id == run.pk}
    variants = run.results.exclude(parent="").filter(parent__in=[result.key for result in own.values()])
    rows = own | variants.select_related("version").in_bulk()
    noted = with_variants_noted([result.summarised(run.judge_label) for result in rows.values()])
    return dict(zip(rows, noted, strict=True))


def changes_at(
    before: Run, after: Run, pairs: Sequence[tuple[int | None, int | None]]
) -> list[tuple[ResultChange, Result | None]]:
    """For `ColumnComparison.rows`, each change and its new result. A purged case is left out."""
    results = Result.objects.select_related("version").in_bulk([row for pair in pairs for row in pair if row])
    noted = _summarised(before, list(results.values())) | _summarised(after, list(results.values()))
    found = []
    for old, new in ((results.get(was or 0), results.get(now or 0)) for was, now in pairs):
        sides = ([noted[one.pk]] if one else [] for one in (old, new))
        found += [(change, new) for change in compare(next(sides), next(sides)).changes]
    return found


def largest_jumps(after: Run, comparison: ColumnComparison, most: int) -> list[Jump]:
    """With their cases' ids."""
    jumps = nlargest(most, comparison.jumps, key=lambda jump: inf if jump.percent is None else jump.percent)
    keys = dict(after.results.filter(pk__in=[jump.id for jump in jumps]).values_list("pk", "key"))
    return [replace(jump, id=keys[int(jump.id)]) for jump in jumps if int(jump.id) in keys]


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
    change: ResultChange
    #: Each holds the baseline's, then the new run's.
    results: tuple[Result, Result]
    trials: tuple[Trial | None, Trial | None]
    steps: list[StepPair]

    @property
    def parting(self) -> StepPair | None:
        """The first call that is not the same in both."""
        return next((pair for pair in self.steps if pair.is_other_call), None)


def compare_case(before: Run, after: Run, key: str, numbers: tuple[str, str] = ("", "")) -> CaseComparison:
    """`numbers` picks a trial on each side."""
    old, new = get_result(before, key), get_result(after, key)
    trials = telling_trial(old, numbers[0]), telling_trial(new, numbers[1])
    change = change_between(_summarised(before, [old])[old.pk], _summarised(after, [new])[new.pk])
    steps = align_trials(*(trial.transcript if trial else Transcript() for trial in trials))
    return CaseComparison(change, (old, new), trials, steps)
