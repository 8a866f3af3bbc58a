from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from triage.models.password_links import PasswordLink
from triage.models.people import Member, Role, User
from triage.models.projects import Project
from triage.models.tokens import hash_token


def _working() -> QuerySet[PasswordLink]:
    """A link works while its maker runs every project that it would open, and until its person signs in."""
    run_by_maker = Member.objects.filter(user=OuterRef(OuterRef("made_by")), role=Role.ADMIN).values("project")
    out_of_reach = Member.everyone.filter(user=OuterRef("member__user")).exclude(project__in=run_by_maker)
    signed_in_since = User.objects.filter(pk=OuterRef("member__user"), last_login__gt=OuterRef("made_at"))
    oldest = timezone.now() - timedelta(seconds=settings.PASSWORD_RESET_TIMEOUT)
    links = PasswordLink.objects.filter(~Exists(out_of_reach), ~Exists(signed_in_since), made_at__gt=oldest)
    return links.select_related("member__user", "made_by")


def open_password_links(project: Project) -> QuerySet[PasswordLink]:
    return _working().filter(member__project=project).order_by("id")


def password_link_for(user: User, secret: str) -> PasswordLink | None:
    return _working().filter(member__user=user, hashed=hash_token(secret)).first()
