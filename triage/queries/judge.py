"""A project's judge, how often people agree with it, and which releases need one."""

from django.db.models import Count, Exists, F, Max, OuterRef, Q, QuerySet

from triage.core.checks.criteria import needs_judge_note
from triage.core.values import JsonObject
from triage.models.judge import Judge
from triage.models.projects import Project
from triage.models.releases import Release
from triage.models.reviewer_findings import Finding
from triage.models.runs import Trial
from triage.queries.releases import manifest_of

_RECENT_RUNS = 20
_SAME = Q(finding=F("judge_finding"))


def judge_of(project: Project) -> Judge | None:
    return Judge.objects.filter(project=project).first()


def _compared(project: Project) -> QuerySet[Finding]:
    return Finding.objects.filter(project=project, superseded=False).exclude(judge_finding="")


def agreement(project: Project) -> list[JsonObject]:
    """For each judge version, newest first. `too_lenient` is where it passed a criterion and a person did not."""
    rows = (
        _compared(project)
        .values("judge")
        .annotate(
            newest=Max("id"),
            compared=Count("id"),
            agreed=Count("id", filter=_SAME),
            too_lenient=Count("id", filter=~_SAME & Q(judge_finding=F("expected"))),
            too_strict=Count("id", filter=~_SAME & Q(finding=F("expected"))),
        )
        .order_by("-newest")
    )
    return [
        {name: value for name, value in row.items() if name != "newest"} | {"share": row["agreed"] / row["compared"]}
        for row in rows
    ]


def disagreements(project: Project) -> QuerySet[Finding]:
    place = {"run": F("trial__result__run"), "key": F("trial__result__key"), "number": F("trial__number")}
    return _compared(project).exclude(_SAME).select_related("by").annotate(**place).order_by("-id")


def unreviewed_trials(project: Project) -> QuerySet[Trial]:
    """Those of recent runs with criteria that no person has answered."""
    recent = list(project.runs.order_by("-id").values_list("id", flat=True)[:_RECENT_RUNS])
    answered = Finding.objects.filter(trial=OuterRef("pk"))
    trials = Trial.objects.filter(~Exists(answered), has_criteria=True, result__run__in=recent)
    return trials.select_related("result").only("number", "verdict", "result__key", "result__run").order_by("-id")


def cases_needing_judge(release: Release) -> list[str]:
    """The ids of a release's cases that have criteria."""
    return list(manifest_of(release).get("needs_judge", ()))


def release_judge_note(release: Release) -> str:
    """A sentence for a release that needs a judge, else ""."""
    return needs_judge_note(len(cases_needing_judge(release)))
