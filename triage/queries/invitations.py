from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from triage.models.invitations import Invitation
from triage.models.projects import Project
from triage.models.tokens import hash_token


def open_invitations(project: Project) -> QuerySet[Invitation]:
    return project.invitations.filter(expires_at__gt=timezone.now()).order_by("id")


def invitation_for(secret: str) -> Invitation:
    found = Invitation.objects.filter(hashed=hash_token(secret), expires_at__gt=timezone.now()).first()
    if found is None:
        raise Http404("This invitation has been used, withdrawn, or is too old. Ask an admin for another.")
    return found
