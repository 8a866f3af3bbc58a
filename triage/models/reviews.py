from django.db import models
from django.db.models import Q

from triage.models.cases import Case, Version
from triage.models.people import User
from triage.models.projects import TeamSize


class Kind(models.TextChoices):
    VERSION = "version"
    RETIREMENT = "retirement"
    KNOWN_FAILURE = "known_failure", "Known failure"


class Status(models.TextChoices):
    OPEN = "open"
    ACCEPTED = "accepted"
    #: Withdrawn, replaced, or turned down by an admin.
    CLOSED = "closed"


class Proposal(models.Model):
    """A change that waits for approval. A version, a retirement and a known failure all take the same review."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="proposals")
    version = models.ForeignKey(Version, models.CASCADE, related_name="proposals")
    kind = models.CharField(max_length=15, choices=Kind)
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN, db_index=True)
    proposed_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    accepted_at = models.DateTimeField(null=True)
    #: The project's review policy when it was accepted.
    accepted_under = models.CharField(max_length=4, choices=TeamSize, blank=True)

    # A retirement's.
    successor = models.ForeignKey(Case, models.PROTECT, null=True, related_name="+")

    # A known failure's.
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    until = models.DateField(null=True)
    #: Proposed on a draft, so that each review of the version is a review of the mark too.
    with_version = models.BooleanField(default=False)
    #: The current agent and its version when the mark was proposed.
    failing_on = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["case", "kind"], condition=Q(status="open"), name="proposal_one_open"),
            models.UniqueConstraint(fields=["version"], condition=Q(kind="version"), name="proposal_version_once"),
            models.CheckConstraint(condition=Q(kind="version") | ~Q(reason=""), name="proposal_has_reason"),
            models.CheckConstraint(
                condition=~Q(kind="known_failure") | Q(owner__isnull=False, until__isnull=False),
                name="proposal_mark_has_owner_and_end",
            ),
        ]


class Ending(models.TextChoices):
    STANDING = "", "Stands"
    CHANGED = "changed", "The reviewer changed their verdict"
    #: An approval that helped put a version in force, which its reviewer has since disputed.
    SIGNED = "signed", "The reviewer disputed it later"
    REPLACED = "replaced", "The change was replaced or withdrawn"
    DISMISSED = "dismissed", "An admin settled it for the author"
    UPHELD = "upheld", "An admin settled it for the reviewer"


class Review(models.Model):
    APPROVE, DISPUTE = "approve", "dispute"

    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="reviews")
    reviewer = models.ForeignKey(User, models.PROTECT, related_name="+")
    verdict = models.CharField(max_length=10, choices=[(APPROVE, "Approve"), (DISPUTE, "Dispute")])
    comment = models.TextField(blank=True)
    #: Why the reviewer approved a version whose proof had a hole.
    past_hole = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    ending = models.CharField(max_length=10, choices=Ending, blank=True)
    ended_at = models.DateTimeField(null=True)
    settled_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    settlement = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["proposal"], condition=Q(verdict="dispute", ending=""), name="review_open")]
        constraints = [
            models.UniqueConstraint(fields=["proposal", "reviewer"], condition=Q(ending=""), name="review_counts_once"),
            models.CheckConstraint(condition=Q(verdict="approve") | ~Q(comment=""), name="review_dispute_has_comment"),
            models.CheckConstraint(condition=Q(settled_by=None) | ~Q(settlement=""), name="review_settled_with_reason"),
        ]

    @property
    def is_open_dispute(self) -> bool:
        return self.verdict == self.DISPUTE and self.ending == Ending.STANDING

    @property
    def blocks(self) -> bool:
        return self.is_open_dispute or self.ending == Ending.UPHELD
