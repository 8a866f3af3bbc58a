"""The set's health as last measured. These reads are quick at any size."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone

from triage.core.set_health.assessments import Assessment, findings_of
from triage.core.set_health.figures import Figures, IntentFigures
from triage.models.cases import Case
from triage.models.failure_modes import FailureMode
from triage.models.first_set import Intent
from triage.models.jobs import Job
from triage.models.projects import Project
from triage.models.reviews import Kind, Proposal, Status
from triage.models.set_health import Concern, Snapshot, Targets
from triage.models.tools import Tool

JOB = "measure_set"


@dataclass(frozen=True)
class Health:
    snapshot: Snapshot
    targets: Targets
    #: The open concerns, by kind.
    waiting: dict[str, int]
    is_measuring: bool
    #: The project has changed since it was measured.
    is_behind: bool

    @property
    def figures(self) -> Figures:
        return self.snapshot.figures

    @property
    def findings(self) -> list[Assessment]:
        if self.snapshot.measured_at is None:
            return []
        return findings_of(self.figures, self.waiting, self.targets.fewest, self.targets.most)


def health_of(project: Project, *, quick: bool = False) -> Health:
    """`quick` still counts review items that an edit or a retirement has closed since the measuring."""
    measuring = is_measuring(project)  # first, lest the job end between the two reads and the old figures seem final
    snapshot = snapshot_of(project)
    concerns = Concern.objects.filter(project=project) if quick else open_concerns(project)
    waiting = dict(concerns.values_list("kind").annotate(count=Count("*")))
    return Health(snapshot, targets_of(project), waiting, measuring, last_change(project) != snapshot.last_change)


def snapshot_of(project: Project) -> Snapshot:
    return Snapshot.objects.filter(project=project).first() or Snapshot(project=project)


def targets_of(project: Project) -> Targets:
    return Targets.objects.filter(project=project).first() or Targets(project=project)


def is_measuring(project: Project) -> bool:
    return Job.objects.filter(name=JOB, subject=project.pk).exists()


def last_change(project: Project) -> int:
    return project.audit.order_by("-id").values_list("id", flat=True).first() or 0


def last_reviewed(case: Case) -> datetime | None:
    """An approval is a review too."""
    stamp = getattr(case, "last_review", None)
    times = (stamp.at if stamp else None, case.in_force.approved_at if case.in_force else None)
    return max((time for time in times if time), default=None)


def open_concerns(project: Project) -> QuerySet[Concern]:
    """Without those that have been dealt with since the measuring, or whose case is on its way out."""
    leaving = Proposal.objects.filter(kind=Kind.RETIREMENT, status=Status.OPEN).values("case")
    staying = project.cases.filter(in_force__isnull=False, retirement=None).exclude(pk__in=leaving)
    expired = project.cases.filter(mark__until__lt=timezone.now().date())
    return Concern.objects.filter(
        Q(original=None) | Q(original__in=staying.values("in_force")),
        ~Q(kind="expired") | Q(case__in=expired),
        project=project,
        version=F("case__in_force"),
        case__retirement=None,
    ).exclude(case__in=leaving)


def uncovered_tools(project: Project, figures: Figures) -> QuerySet[Tool]:
    return project.tools.filter(pk__in=figures.uncovered_tools).order_by("name")


def uncovered_modes(project: Project, figures: Figures) -> QuerySet[FailureMode]:
    modes = project.failure_modes.filter(pk__in=figures.uncovered_modes)
    return modes.annotate(sessions=Count("sightings")).order_by("-sessions", "id")


def named_intents(project: Project, figures: Figures) -> list[tuple[str, IntentFigures]]:
    """Without those that have been erased or surveyed anew since."""
    names = dict(Intent.objects.filter(survey__project=project).values_list("pk", "name"))
    return [(names[intent.id], intent) for intent in figures.intents if intent.id in names]
