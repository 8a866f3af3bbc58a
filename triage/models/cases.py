import json
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from django.db import models
from django.db.models import Q
from django.utils import timezone

from triage.core.cases.case import CaseSpec, KnownFailing
from triage.models.fields import JsonText
from triage.models.people import User
from triage.models.projects import Project
from triage.models.sessions import Session

if TYPE_CHECKING:
    from triage.models.reviews import Proposal


class State(models.TextChoices):
    DRAFT = "draft"
    IN_REVIEW = "in_review", "In review"
    DISPUTED = "disputed"
    APPROVED = "approved"
    #: A later version took its place. Never a case's state.
    SUPERSEDED = "superseded"
    #: Given up before it was ever approved.
    WITHDRAWN = "withdrawn"
    #: Never a version's state.
    RETIRED = "retired"


#: A case in one of these states covers nothing.
ENDED = (State.RETIRED, State.WITHDRAWN)


class Case(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="cases", db_index=False)
    #: The case's id in files and routes.
    key = models.CharField(max_length=100)
    #: Null only inside the transaction that makes the case.
    latest: "models.ForeignKey[Version, Version]" = models.ForeignKey(  # type: ignore[assignment]
        "Version", models.SET_NULL, null=True, related_name="+"
    )
    #: The last approved version. A retired case keeps it, but is no longer run or released.
    in_force = models.ForeignKey("Version", models.PROTECT, null=True, related_name="+")
    retirement: "models.ForeignKey[Proposal | None, Proposal | None]" = models.ForeignKey(
        "Proposal", models.PROTECT, null=True, related_name="+"
    )
    #: The approved known-failure mark, which may have passed its date.
    mark: "models.ForeignKey[Proposal | None, Proposal | None]" = models.ForeignKey(
        "Proposal", models.PROTECT, null=True, related_name="+"
    )
    source = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="cases")
    #: Where the source went wrong, as promotion was told: `kind`, `cut`, `message` and `call`.
    mistake = JsonText(null=True)
    needs_admission = models.BooleanField(default=False)
    #: As in its versions, which all agree.
    house_rule = models.BooleanField(default=False)
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    # Copied from the latest version and the latest result, for lists.
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    title = models.TextField(blank=True)
    severity = models.CharField(max_length=10)
    bucket = models.CharField(max_length=20, blank=True)
    provenance = models.CharField(max_length=20, blank=True)
    #: Tags and safety tags.
    tags = JsonText(default=list)
    #: See `core.cases.search`.
    search_text = models.TextField(blank=True)
    last_verdict = models.CharField(max_length=15, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "key"], name="case_key_once"),
            models.CheckConstraint(
                condition=Q(retirement=None) | Q(in_force__isnull=False), name="case_retired_only_if_approved"
            ),
        ]
        indexes = [
            models.Index(fields=["project", "-updated_at"]),
            # Counts, and joins that ask only for the project, read this and not the long rows.
            models.Index(fields=["project", "state", "id"], name="case_by_state"),
            models.Index(fields=["project", "in_force", "retirement", "mark", "id", "key"], name="case_in_force"),
            models.Index(fields=["project", "id"], condition=Q(house_rule=True), name="case_house_rule"),
        ]

    def get_absolute_url(self) -> str:
        return self.project.url("case", self.key)

    @property
    def name(self) -> str:
        return self.title or self.key

    @property
    def known_failing(self) -> KnownFailing | None:
        """The mark, while it lasts."""
        mark = self.mark
        if mark is None or mark.until is None or mark.owner is None or mark.until < timezone.now().date():
            return None
        return KnownFailing(owner=mark.owner.username, until=mark.until.isoformat(), reason=mark.reason)


class Version(models.Model):
    case = models.ForeignKey(Case, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    #: The case as JSON, written once per edit so that a release has the same bytes on any database.
    body = models.TextField()
    fingerprint = models.CharField(max_length=64)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    #: Why it replaces the version before.
    reason = models.TextField(blank=True)
    #: Counts a draft's saves, so that an edit made from a stale copy is refused.
    revision = models.PositiveIntegerField(default=0)
    #: Whoever wrote any of it, here or in an earlier version since the last approved one.
    editors = models.ManyToManyField(User, related_name="+")
    last_editor = models.ForeignKey(User, models.PROTECT, related_name="+")
    #: Why it may be approved without having failed on the current agent.
    waiver = models.TextField(blank=True)
    waived_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    approved_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["id", "number", "state"], name="version_in_brief")]
        constraints = [
            models.UniqueConstraint(fields=["case", "number"], name="version_number_once"),
            models.UniqueConstraint(fields=["case"], condition=Q(state="draft"), name="version_one_draft"),
            models.CheckConstraint(condition=Q(number=1) | ~Q(reason=""), name="version_has_reason"),
            models.CheckConstraint(
                condition=~Q(state="approved") | Q(approved_at__isnull=False), name="version_approval_is_dated"
            ),
        ]

    @cached_property
    def spec(self) -> CaseSpec:
        return CaseSpec.from_json(json.loads(self.body))

    def forget_spec(self) -> None:
        """Have `spec` read again, after `body` has changed."""
        with suppress(AttributeError):  # it had not been read
            del self.spec


class DraftRead(models.Model):
    """The save of a draft that the API last gave someone. It stands in for a `base_revision` left out."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="reads", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    revision = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "user"], name="draft_read_once")]
