from django.db.models import Q, QuerySet

from triage.models.operations import UNDER_WAY, Operation, OperationStatus
from triage.models.people import Member
from triage.models.projects import Project
from triage.queries.lookup import one


def get_operation(project: Project, pk: int) -> Operation:
    return one(project.operations.select_related("created_by"), f"operation {pk}", pk=pk)


def ahead_of(operation: Operation) -> Operation | None:
    """The one that it waits for."""
    others = operation.project.operations.filter(status=OperationStatus.RUNNING).exclude(pk=operation.pk)
    return others.select_related("created_by").first()


def operations_to_mention(member: Member, kinds: list[str]) -> QuerySet[Operation]:
    """This person's that are under way, and their last if it failed or refused something."""
    own = member.project.operations.filter(created_by=member.user_id, kind__in=kinds).order_by("-id")
    troubled = Q(status=OperationStatus.FAILED) | ~Q(notes=[])
    return own.filter(Q(status__in=UNDER_WAY) | Q(troubled, pk=own.values("pk")[:1])).defer("checkpoint", "notes")
