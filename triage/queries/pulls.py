from triage.core.errors import Conflict
from triage.models.jobs import Job
from triage.models.projects import Project
from triage.models.pulls import TraceSource

PULL_JOB = "pull_sessions"


def source_of(project: Project) -> TraceSource | None:
    return TraceSource.objects.filter(project=project).first()


def required_source(project: Project) -> TraceSource:
    if (source := source_of(project)) is None:
        raise Conflict("Neither Langfuse nor LangSmith is connected. An admin can connect one under Settings, Pull.")
    return source


def is_pulling(source: TraceSource) -> bool:
    """Whether a pull is under way, or waits for a worker."""
    return Job.objects.filter(name=PULL_JOB, subject=source.pk).exists()


def pull_standing(source: TraceSource) -> tuple[bool, TraceSource]:
    """Whether it is pulling, and the source read after that, so that a pull which has just ended has its outcome."""
    return is_pulling(source), source_of(source.project) or source


def is_waiting(source: TraceSource) -> bool:
    """Whether a pull has yet to start, and so will read the settings as they then are."""
    return Job.objects.filter(name=PULL_JOB, subject=source.pk, attempts=0).exists()
