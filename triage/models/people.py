from collections.abc import Sequence

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower

from triage.core.errors import Forbidden
from triage.models.projects import Project


class User(AbstractUser):
    #: Can be signed in to with one click, in demo mode only.
    is_demo = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(Lower("username"), name="user_name_in_any_case")]

    def __str__(self) -> str:
        return self.get_full_name() or self.username


class Role(models.TextChoices):
    """Each has the rights of those before it."""

    VIEWER = "viewer"
    AUTHOR = "author"
    REVIEWER = "reviewer"
    ADMIN = "admin"


class _Active(models.Manager["Member"]):
    def get_queryset(self) -> models.QuerySet["Member"]:
        return super().get_queryset().filter(is_active=True)


class Member(models.Model):
    """A person in a project. Every action is done `by` one."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)
    is_active = models.BooleanField(default=True)

    #: The default, so `project.members` and `user.memberships` leave the deactivated out too.
    objects = _Active()
    everyone = models.Manager["Member"]()

    #: Set when acting through a limited token, which can never review or administer.
    limited = False
    #: Set for a page, whose menu lists all of this person's projects.
    everywhere: Sequence["Member"] = ()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "user"], name="member_once"),
            models.CheckConstraint(condition=Q(role__in=Role.values), name="member_role_is_known"),
        ]

    def has(self, role: Role) -> bool:
        if self.limited and role in (Role.REVIEWER, Role.ADMIN):
            return False
        return Role.values.index(self.role) >= Role.values.index(role)

    def require(self, role: Role) -> None:
        if not self.has(role):
            raise Forbidden(f"This needs the {role} role, and yours is {self.role}. Ask an admin of the project.")

    @property
    def can_write(self) -> bool:
        return self.has(Role.AUTHOR)

    @property
    def can_review(self) -> bool:
        return self.has(Role.REVIEWER)

    @property
    def is_admin(self) -> bool:
        return self.has(Role.ADMIN)
