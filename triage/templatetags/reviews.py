"""Sentences about proposals, their reviews and disputes, and what changed between versions."""

from collections.abc import Iterable

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from triage.core.edits.word_diff import Piece
from triage.core.text import as_label, counted
from triage.models.cases import Case, Version
from triage.models.reviews import Kind, Proposal, Status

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


@register.filter
def hidden_disputes(count: int) -> str:
    verb = "is" if count == 1 else "are"
    return f"{counted(count, 'dispute')} {verb} hidden until you have given your own verdict."
