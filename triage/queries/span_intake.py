from triage.models.projects import Project
from triage.models.span_intake import SpanIntake


def intake_of(project: Project) -> SpanIntake:
    return SpanIntake.objects.filter(project=project).first() or SpanIntake(project=project)
