"""Sentences about proposals, their reviews and disputes, and what changed between versions."""

from collections.abc import Iterable
from dataclasses import replace

from django import template
from django.template import RequestContext
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from triage.core.edits.word_diff import Piece
from triage.core.text import as_label
from triage.models.cases import Case, Version
from triage.models.people import Member
from triage.models.projects import TeamSize
from triage.models.reviews import Kind, Proposal, Status
from triage.queries.dead_ends import reviewers_lacking, why_stuck
from triage.queries.reviews import ReviewTally
from triage.templatetags.common import badge

register = template.Library()


@register.simple_tag
def changes_heading(baseline: Version, case: Case) -> str:
    heading = f"Changes since version {baseline.number}"
    if baseline.pk == case.in_force_id:
        return f"{heading}, which is in force"
    if not baseline.approved_at:
        return f"{heading}, which was never approved"
    return heading


@register.filter
def with_deletions(pieces: Iterable[Piece]) -> SafeString:
    """The old text, with what has gone in `<del>`."""
    return _marked(pieces, "<del>{}</del>")


@register.filter
def with_insertions(pieces: Iterable[Piece]) -> SafeString:
    """The new text, with what has come in `<ins>`."""
    return _marked(pieces, "<ins>{}</ins>")


def _marked(pieces: Iterable[Piece], markup: str) -> SafeString:
    parts = []
    for piece in pieces:
        if piece.differs:
            parts.append(format_html(markup, piece.text))
        else:
            parts.append(escape(piece.text))
    return SafeString("".join(parts))


@register.filter
def review_heading(proposal: Proposal) -> str:
    if proposal.kind == Kind.VERSION:
        return "Review"
    if proposal.status == Status.ACCEPTED:
        return "Retirement"
    return f"Proposed: {as_label(proposal.kind).lower()}"


@register.filter
def proposal_label(proposal: Proposal) -> str:
    """Names a proposal in a list: "Version 2", "Retirement"."""
    if proposal.kind == Kind.VERSION:
        return f"Version {proposal.version.number}"
    return as_label(proposal.kind)


@register.filter
def proposal_with_version(proposal: Proposal) -> str:
    """Names a proposal and always its version: "Version 2", "Retirement, proposed at version 2"."""
    if proposal.kind == Kind.VERSION:
        return proposal_label(proposal)
    return f"{proposal_label(proposal)}, proposed at version {proposal.version.number}"


@register.simple_tag(takes_context=True)
def state_badge(context: RequestContext, case: Case) -> str:
    """A case's state as this person is shown it. `case.state` itself would give a verdict away."""
    return badge(context["states_seen"].of(case))


register.filter(why_stuck)


@register.simple_tag
def is_last_to_spare(standing: ReviewTally, member: Member, people: Iterable[Member]) -> bool:
    """Whether the change could be approved now, but not once this person had edited it too."""
    if standing.proposal.kind != Kind.VERSION or member.project.team_size != TeamSize.TEAM:
        return False
    edited = replace(standing, barred=standing.barred | {member.user_id}, signers=[])
    return bool(reviewers_lacking(edited, people)) and not reviewers_lacking(replace(standing, signers=[]), people)
