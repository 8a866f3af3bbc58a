from django.db.models import QuerySet

from triage.models.cases import Case
from triage.models.comments import Comment
from triage.models.reviews import Review


def _with_people() -> QuerySet[Comment]:
    return Comment.objects.select_related("author", "version").defer("version__body")


def comments_on(case: Case) -> QuerySet[Comment]:
    """Of every version. Replies in a dispute stay on its page, since they would give its verdict away."""
    return _with_people().filter(version__case=case, dispute=None)


def replies_in(dispute: Review) -> QuerySet[Comment]:
    return _with_people().filter(dispute=dispute)
