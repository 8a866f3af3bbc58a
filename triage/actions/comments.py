"""Talking about a case. A comment changes no version and counts as no review."""

from django.db import transaction

from triage.actions.audit import record
from triage.core.cases.sentences import Sentence, describe_expect
from triage.core.errors import Conflict, InvalidInput
from triage.models.cases import Version
from triage.models.comments import Comment
from triage.models.people import Member, Role
from triage.models.reviews import Review

MAX_COMMENT = 10_000


@transaction.atomic
def comment_on_case(*, by: Member, version: Version, text: str, check: str = "") -> Comment:
    """`check` is the `ref` of one of the version's sentences."""
    by.require(Role.AUTHOR)
    about = _sentence(version, check).text if check else ""
    return _add(by, Comment(version=version, text=text, check_ref=check, check_text=about))


@transaction.atomic
def reply_in_dispute(*, by: Member, dispute: Review, text: str) -> Comment:
    by.require(Role.AUTHOR)
    if not dispute.is_open_dispute:
        raise Conflict("This dispute has ended. Write on the card instead.")
    return _add(by, Comment(version=dispute.proposal.version, dispute=dispute, text=text))


def _sentence(version: Version, ref: str) -> Sentence:
    for sentence in describe_expect(version.spec.expect):
        if sentence.ref == ref:
            return sentence
    raise Conflict(f"Version {version.number} has no such check now. It may have been edited: reload the card.")


def _add(by: Member, comment: Comment) -> Comment:
    comment.author, comment.text = by.user, comment.text.strip()
    if not comment.text:
        raise InvalidInput("The comment is empty. Write something first.")
    if len(comment.text) > MAX_COMMENT:
        raise InvalidInput(f"A comment holds up to {MAX_COMMENT:,} characters, and this has {len(comment.text):,}.")
    comment.save()
    record(by, "case.commented", comment.version.case.key, version=comment.version.number)
    return comment
