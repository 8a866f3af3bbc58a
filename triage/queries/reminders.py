"""From entries of the audit log to what people should be told."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from triage.core.text import counted
from triage.models.audit import AuditEntry
from triage.models.people import Member, User
from triage.models.projects import Project
from triage.models.reminders import Event, Reminders
from triage.models.reviews import Proposal
from triage.models.runs import Run, RunStatus
from triage.queries.groups import queue_of, rows_of
from triage.queries.people import members_of
from triage.queries.reviews import open_proposals, unseen_by, waiting_for

_TOLD = Q(action__in=("round.ready", "case.submitted", "run.finished", "suite.skipped"))
_TOLD |= Q(action__endswith=".proposed") | Q(action__endswith=".disputed")
_MARKS = {"new": "new", "known": "like a known failure", "passing": "like a case that passes"}
_IN_SUMMARY = 5
#: One skip may only mean that the run before was slow.
_SKIPS_TOLD_AT = 2


@dataclass(frozen=True)
class News:
    event: Event
    text: str
    path: str
    #: Who gets it by e-mail.
    people: Sequence[User] = ()
    to_webhook: bool = True
    detail: str = ""


def reminders_of(project: Project) -> Reminders:
    return Reminders.objects.filter(project=project).first() or Reminders(project_id=project.pk)


def unread_entries(project: Project, reminders: Reminders) -> QuerySet[AuditEntry]:
    return project.audit.filter(_TOLD, id__gt=reminders.read_to).select_related("actor").order_by("id")


def news_in(project: Project, entries: Sequence[AuditEntry]) -> Iterator[News]:
    members = list(members_of(project).filter(user__is_active=True))
    asking = {entry.subject for entry in entries if entry.action.endswith((".submitted", ".proposed"))}
    yield from _review_requests(project, asking, members) if asking else ()
    for entry in entries:
        if entry.action == "round.ready":
            yield from _round_summary(project, entry, members)
        elif entry.action.endswith(".disputed"):
            yield from _dispute(project, entry, members)
        elif entry.action == "run.finished" and entry.facts.get("scheduled"):
            yield from _troubled_run(project, entry, members)
        elif entry.action == "suite.skipped" and entry.facts.get("in_a_row") == _SKIPS_TOLD_AT:
            yield from _skipped_suite(project, entry, members)


def _review_requests(project: Project, keys: set[str], members: list[Member]) -> Iterator[News]:
    """Submitted together, told together. Nobody is asked for a review that they cannot give or that is over."""

    def request(proposals: QuerySet[Proposal], people: list[User]) -> Iterator[News]:
        waiting = sorted(keys.intersection(proposals.values_list("case__key", flat=True)))
        if len(waiting) == 1:
            text, path = f"A change to {waiting[0]} waits for review", project.url("case", waiting[0])
        else:
            text, path = f"Changes to {len(waiting):,} cases wait for review", project.url("reviews")
        yield from [News(Event.REVIEW, text, path, people, to_webhook=not people)] if waiting else ()

    yield from request(open_proposals(project), [])
    for member in members:
        yield from request(waiting_for(member), [member.user])


def _round_summary(project: Project, entry: AuditEntry, members: list[Member]) -> Iterator[News]:
    if (round_ := project.rounds.filter(number=entry.subject, closed_at=None).first()) is None:
        return
    sessions, groups = counted(entry.facts["sessions"], "flagged session"), counted(entry.facts["groups"], "group")
    top = rows_of(queue_of(round_)[:_IN_SUMMARY])
    lines = [f"{rank}. {row.why}; looks {_MARKS[row.mark.kind]}" for rank, row in enumerate(top, 1)]
    text = f"Triage round {round_.number} is open: " + (f"{sessions} in {groups}" if top else "nothing is flagged")
    detail = "\n".join([f"Owner: {round_.owner or 'nobody'}", *lines])
    yield News(Event.ROUND, text, project.url("triage"), [m.user for m in members if m.can_write], detail=detail)


def _dispute(project: Project, entry: AuditEntry, members: list[Member]) -> Iterator[News]:
    """To those who wrote or proposed the change, and to the case's owner, unless it is hidden from them."""
    if (case := project.cases.filter(key=entry.subject).first()) is None:
        return
    kind = entry.action.partition(".")[0]
    proposals = case.proposals.filter(kind=kind, version__number=entry.facts.get("version"))
    parties = {case.owner_id, *(pk for row in proposals.values_list("proposed_by", "version__editors") for pk in row)}
    concerned = [member for member in members if member.user_id in parties - {entry.actor_id}]
    people = [member.user for member in concerned if not unseen_by(member).filter(case=case, kind=kind).exists()]
    yield News(Event.DISPUTE, f"{entry.actor} disputed a change to {case.key}", case.get_absolute_url(), people)


def _troubled_run(project: Project, entry: AuditEntry, members: list[Member]) -> Iterator[News]:
    """Only when it turns red or undecided: not again each night while it stays so."""
    run = project.runs.filter(pk=entry.subject).first()
    if run is None or run.gate == "green" or _was_told(run):
        return
    text = f"Scheduled run {run.pk} on {run.agent_label} turned {run.gate}"
    lines = list(run.decision["reasons"])
    if failed := run.counts.get("fail"):
        lines.insert(0, f"{failed:,} of {counted(run.case_count, 'case')} failed.")
    yield News(Event.RED_RUN, text, run.get_absolute_url(), _reviewers(members), detail="\n".join(lines))


def _was_told(run: Run) -> bool:
    """Whether a scheduled run had this gate, and no run of the suite or of the set has had another since."""
    alike = Q(suite=run.suite_id) | Q(suite=None, whole_set=True, behind_the_set=False)
    earlier = run.project.runs.filter(alike, agent=run.agent_id, status=RunStatus.FINISHED, id__lt=run.pk)
    last_other = earlier.exclude(gate=run.gate).order_by("-id").values_list("pk", flat=True).first()
    stretch = earlier.filter(suite=run.suite_id, id__gt=last_other or 0).order_by("-id").values_list("pk", flat=True)
    entries = run.project.audit.filter(action="run.finished", subject__in=[str(pk) for pk in stretch[:100]])
    return any(entry.facts.get("scheduled") for entry in entries)


def _skipped_suite(project: Project, entry: AuditEntry, members: list[Member]) -> Iterator[News]:
    suite = project.suites.filter(pk=entry.facts["suite"]).first()
    if suite and suite.skipped:
        text = f"The scheduled run of {suite.name} keeps being skipped"
        yield News(Event.RED_RUN, text, suite.get_absolute_url(), _reviewers(members), detail="\n".join(suite.skipped))


def _reviewers(members: list[Member]) -> list[User]:
    return [member.user for member in members if member.can_review]
