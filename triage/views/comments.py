"""Comments on a card and on its checks."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.comments import comment_on_case
from triage.core.cases.sentences import describe_expect
from triage.forms.base import cleaned
from triage.forms.reviews import CommentForm
from triage.models.cases import Version
from triage.models.people import Role
from triage.queries.cases import get_case, get_version
from triage.queries.comments import comments_on
from triage.views.base import POST, Request, done, route


def comments_context(version: Version) -> dict[str, Any]:
    """A comment stays beside its check while that is unchanged, and then moves to the discussion."""
    comments = list(comments_on(version.case).filter(version__number__lte=version.number))
    sentences = describe_expect(version.spec.expect)
    refs = {sentence.ref for sentence in sentences}
    return {
        "threads": [(one, [c for c in comments if c.check_ref == one.ref]) for one in sentences],
        "discussion": [comment for comment in comments if comment.check_ref not in refs],
    }


def case_comment(request: Request, key: str) -> HttpResponse:
    """Answers with the one thread, so that a review half typed elsewhere on the card is kept."""
    case, values = get_case(request.project, key), cleaned(CommentForm(request.POST))
    version = get_version(case, values.pop("version"))
    comment_on_case(by=request.member, version=version, **values)
    if not request.htmx:
        return done(request, request.project.url("case", key, version.number))
    context = {"case": case, "version": version, **comments_context(version)}
    for sentence, comments in context["threads"]:
        if sentence.ref == values["check"]:
            return render(request, "cases/_thread.html", context | {"sentence": sentence, "comments": comments})
    return render(request, "cases/_discussion.html", context)


urlpatterns = [route("case/<key>/comments/", case_comment, Role.AUTHOR, POST)]
