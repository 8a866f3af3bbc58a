from django.db import models
from django.urls import reverse


class TeamSize(models.TextChoices):
    """Who must agree to a change. See docs/review.md."""

    TEAM = "team", "Three or more: two approvals from people who did not edit the change"
    PAIR = "pair", "Two: the last editor submits, and the other person approves"
    SOLO = "solo", "Just me: one approval, which may be the author's own"


class Project(models.Model):
    slug = models.SlugField(max_length=50, unique=True)
    name = models.CharField(max_length=100)
    team_size = models.CharField(max_length=4, choices=TeamSize, default=TeamSize.TEAM)
    #: No version can be approved, by any route, unless its proof holds.
    requires_proof = models.BooleanField(default=False)
    #: Whoever could approve a change sees the others' verdicts only after giving their own.
    blind_review = models.BooleanField(default=True)
    #: The lowest severity that blocks the project's own gate.
    block_at = models.CharField(max_length=10, default="medium")
    created_at = models.DateTimeField(auto_now_add=True)

    def get_absolute_url(self) -> str:
        return self.url("overview")

    def url(self, route: str, *args: str | int) -> str:
        return reverse(route, args=[self.slug, *args])
