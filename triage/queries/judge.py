from triage.models.judge import Judge
from triage.models.projects import Project


def judge_of(project: Project) -> Judge | None:
    return Judge.objects.filter(project=project).first()
