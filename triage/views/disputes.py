"""Disputes: both positions, the replies, and how each ended."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.comments import reply_in_dispute
from triage.actions.reviews import settle_dispute
from triage.core.edits.describe import describe_changes
from triage.forms.base import cleaned
from triage.forms.reviews import ReplyForm, SettlementForm
from triage.models.people import Role
from triage.queries.comments import replies_in
from triage.queries.disputes import story_of
from triage.queries.reviews import count_open_disputes, disputes_seen_by, get_dispute, unseen_by
from triage.views.base import POST, Request, done, page_of, route


def disputes_context(request: Request, first: int) -> dict[str, Any]:
    count, _ = count_open_disputes(request.member)
    rows = disputes_seen_by(request.member)[:first] if count else []
    return {"disputes": rows, "open_count": count}


def disputes(request: Request) -> HttpResponse:
    ended, to_settle = "ended" in request.GET, "settle" in request.GET
    page = page_of(request, disputes_seen_by(request.member, ended=ended, to_settle=to_settle))
    is_blind = not (to_settle and request.member.is_admin) and unseen_by(request.member).exists()
    context = {"page": page, "disputes": page.rows, "ended": ended, "is_blind": is_blind}
    return render(request, "reviews/disputes.html", context)


def dispute(request: Request, pk: int) -> HttpResponse:
    story = story_of(request.member, pk)
    proposal, replacement = story.dispute.proposal, story.replacement
    context = {
        "story": story,
        "dispute": story.dispute,
        "proposal": proposal,
        "case": proposal.case,
        "replies": replies_in(story.dispute),
        "changes": describe_changes(proposal.version.spec, replacement.spec) if replacement else [],
    }
    return render(request, "reviews/dispute.html", context)


def dispute_reply(request: Request, pk: int) -> HttpResponse:
    found = story_of(request.member, pk).dispute
    reply_in_dispute(by=request.member, dispute=found, **cleaned(ReplyForm(request.POST)))
    return done(request, request.project.url("dispute", pk))


def dispute_settle(request: Request, pk: int) -> HttpResponse:
    found = get_dispute(request.project, pk)
    settle_dispute(by=request.member, dispute=found, **cleaned(SettlementForm(request.POST)))
    return done(request, request.project.url("dispute", pk), "The dispute is settled.")


urlpatterns = [
    route("disputes/", disputes),
    route("disputes/<int:pk>/", dispute),
    route("disputes/<int:pk>/reply/", dispute_reply, Role.AUTHOR, POST),
    route("disputes/<int:pk>/settle/", dispute_settle, Role.ADMIN, POST),
]
