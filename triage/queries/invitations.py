from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404
from django.utils import timezone

from triage.models.invitations import Invitation
from triage.models.people import Member, Role
from triage.models.projects import Project
from triage.models.tokens import hash_token


def _working() -> QuerySet[Invitation]:
    """An invitation works only while its maker could make it again."""
    maker = Member.objects.filter(project=OuterRef("project"), user=OuterRef("invited_by"), role=Role.ADMIN)
    return Invitation.objects.filter(Exists(maker), expires_at__gt=timezone.now()).select_related("invited_by")


def open_invitations(project: Project) -> QuerySet[Invitation]:
    return _working().filter(project=project).order_by("id")


def invitation_for(secret: str) -> Invitation:
    found = _working().filter(hashed=hash_token(secret)).first()
    if found is None:
        raise Http404("This invitation has been used, withdrawn, or is too old. Ask an admin for another.")
    return found
