"""Searching a project's traffic for house rules, and making a draft of one that was found."""

from collections.abc import Collection, Sequence

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.cases import create_case
from triage.actions.jobs import Lease, enqueue, hold
from triage.actions.locks import lock
from triage.core.errors import Conflict
from triage.core.habits.suggestions import Habit
from triage.models.cases import Case
from triage.models.people import Member, Role
from triage.models.rule_suggestions import RuleException, RuleSearch, SuggestedRule
from triage.queries.rule_suggestions import needs_searching, search_of, suggested_rules


def search_if_needed(*, by: Member) -> RuleSearch:
    """Reading the suggestions keeps them up to date, so a viewer's reading does too."""
    search = search_of(by.project)
    if search is None or needs_searching(by.project):
        return _start(by)
    return search


def search_again(*, by: Member) -> RuleSearch:
    by.require(Role.AUTHOR)
    return _start(by)


@transaction.atomic
def _start(by: Member) -> RuleSearch:
    """The last search's rules stay until the new ones are ready."""
    search = search_of(lock(by.project))
    if search and search.is_running:
        return search
    search, _ = RuleSearch.objects.update_or_create(project=by.project, defaults={"is_running": True, "trouble": ""})
    enqueue("search_for_rules", search.pk)
    record(by, "rule_search.started", by.project.slug)
    return search


@transaction.atomic
def save_search(
    lease: Lease, search: RuleSearch, habits: Sequence[Habit], read: Collection[int], catalogue: str
) -> None:
    """`read` are the ids of the sessions that were read. If one was erased or redacted since, the search is gone."""
    hold(lease)
    present = set(lock(search.project).sessions.filter(pk__in=read).values_list("pk", flat=True))
    if not RuleSearch.objects.filter(pk=search.pk).exists():
        return
    search.rules.all().delete()
    for habit in habits:
        kept = habit.tested - len(habit.exceptions)
        rule = SuggestedRule.objects.create(
            search=search, kind=habit.kind, body=habit.rule.to_json(), tested=habit.tested, kept=kept
        )
        RuleException.objects.bulk_create(RuleException(rule=rule, session_id=pk) for pk in present & habit.exceptions)
    search.is_running, search.finished_at, search.catalogue = False, timezone.now(), catalogue
    search.session_count, search.read_from, search.read_to = len(read), min(read, default=0), max(read, default=0)
    search.save()
    record(search.project, "rule_search.finished", search.project.slug, rules=len(habits), sessions=len(read))


def abandon_search(lease: Lease, cause: str) -> None:
    RuleSearch.objects.filter(pk=lease.subject).update(is_running=False, trouble=cause, finished_at=timezone.now())


@transaction.atomic
def draft_suggestion(*, by: Member, key: str) -> Case:
    by.require(Role.AUTHOR)
    for rule in suggested_rules(lock(by.project)):
        if rule.spec.id == key:
            return create_case(by=by, spec=rule.spec)
    raise Conflict("That rule is no longer suggested. Someone may have just made a draft of it. Reload the page.")
