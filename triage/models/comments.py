from django.db import models

from triage.models.cases import Version
from triage.models.people import User
from triage.models.reviews import Review


class Comment(models.Model):
    """A remark on a card, on one of its checks, or in a dispute. It is no verdict, and blocks nothing."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="comments")
    dispute = models.ForeignKey(Review, models.CASCADE, null=True, related_name="replies")
    #: The check's `Sentence.ref`, and its sentence at the time.
    check_ref = models.CharField(max_length=40, blank=True)
    check_text = models.TextField(blank=True)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
