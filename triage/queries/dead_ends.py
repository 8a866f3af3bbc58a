"""Changes that the team cannot approve as it stands, and why."""

from collections.abc import Iterable

from django.db.models import Count, Q

from triage.core.text import counted
from triage.models.cases import Version
from triage.models.people import Member
from triage.models.projects import Project, TeamSize
from triage.models.reviews import Kind
from triage.queries.people import members_of
from triage.queries.reviews import ReviewTally, open_proposals, tally, with_reviews

_MOST_LOOKED_AT = 25


def reviewers_lacking(tally: ReviewTally, people: Iterable[Member]) -> int:
    """How many more reviewers the project needs before this change can be approved at all."""
    able = {person.user_id for person in people if person.can_review} - tally.barred
    return max(0, tally.needed - len(able | {signer.pk for signer in tally.signers}))


def why_stuck(standing: ReviewTally, people: Iterable[Member]) -> str:
    """Blank if enough people could approve it."""
    people = list(people)
    if not (lacking := reviewers_lacking(standing, people)):
        return ""
    sentence = f"To approve this, the project needs {counted(lacking, 'more reviewer')}"
    writers = sorted(str(one.user) for one in people if one.can_review and one.user_id in standing.barred)
    if not writers:
        return f"{sentence}."
    names = " and ".join(filter(None, [", ".join(writers[:-1]), writers[-1]]))
    return f"{sentence}: {names} wrote it, and cannot approve it."


def dead_end(standing: ReviewTally, project: Project) -> str:
    """Why it is stuck and the ways out, as plain text. Blank if it is not."""
    why = why_stuck(standing, members_of(project))
    return why and f"{why} An admin can invite reviewers or change the team's size, under Settings."


def stuck_changes(project: Project, people: Iterable[Member]) -> list[ReviewTally]:
    """The oldest of them. They may wait in nobody's inbox."""
    people = list(people)
    reviewers = [person.user_id for person in people if person.can_review]
    spare = len(reviewers) - (2 if project.team_size == TeamSize.TEAM else 1)
    proposals = open_proposals(project)
    if spare >= 0:
        written = Version.objects.filter(pk__in=proposals.values("version"), editors__in=reviewers)
        crowded = written.annotate(writers=Count("editors")).filter(writers__gt=spare)
        is_short = Q(kind=Kind.VERSION, version__in=crowded.values("pk"))
        if not spare:
            is_short |= ~Q(kind=Kind.VERSION) & Q(proposed_by__in=reviewers)
        proposals = proposals.filter(is_short)
    found = with_reviews(proposals).select_related("case").defer("version__body", "case__search_text")
    tallies = [tally(proposal, project.team_size) for proposal in found[:_MOST_LOOKED_AT]]
    return [one for one in tallies if reviewers_lacking(one, people)]
