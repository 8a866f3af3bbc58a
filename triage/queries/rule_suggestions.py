"""The house rules that a project's traffic suggests, less those that it has already."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Prefetch, QuerySet
from django.utils import timezone

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.habits.rules import demanded_by, demands_of
from triage.core.likely_steps.broken_rules import what_happened
from triage.core.results.house_rules import Breach, breaches
from triage.core.values import digest
from triage.models.projects import Project
from triage.models.rule_suggestions import RuleException, RuleSearch, SuggestedRule
from triage.models.sessions import Session
from triage.queries.sessions import LONG_FIELDS_JOINED
from triage.queries.tools import project_catalogue

#: The newest sessions with a call. Older ones show the habits of an older agent.
MOST_SESSIONS = 2000
#: A search stands for this long, unless this share of its sessions has come or gone. On a busy project a search
#: that every arrival outdated would never be ready.
_FRESH_FOR, _MOST_CHANGE = timedelta(hours=1), 0.05
_EXCEPTIONS_SHOWN = 8


@dataclass(frozen=True)
class Suggestion:
    rule: SuggestedRule
    #: The newest of the sessions that broke it, each with where and how.
    examples: list[tuple[Session, Breach, str]]

    @property
    def more(self) -> int:
        return len(self.rule.exceptions.all()) - len(self.examples)


def search_of(project: Project) -> RuleSearch | None:
    return RuleSearch.objects.filter(project=project).first()


def sessions_to_search(project: Project) -> QuerySet[Session]:
    return project.sessions.filter(call_count__gt=0).order_by("-id")


def catalogue_digest(catalogue: Catalogue) -> str:
    return digest([[tool.name, tool.schema, tool.writes, tool.free_text] for tool in catalogue.values()])


def written_rules(project: Project) -> list[CaseSpec]:
    """In any state: a rule that was withdrawn or retired has been turned down, and is not offered again."""
    rules = []
    for case in project.cases.filter(house_rule=True).select_related("latest", "in_force"):
        rules.append(case.latest.spec)
        if case.in_force:
            rules.append(case.in_force.spec)
    return rules


def needs_searching(project: Project) -> bool:
    search = search_of(project)
    if search is None:
        return True
    if search.is_running or search.finished_at is None:
        return False
    if search.finished_at < timezone.now() - _FRESH_FOR:
        return True
    if search.trouble:
        return False
    if search.catalogue != catalogue_digest(project_catalogue(project)):
        return True
    return _sessions_changed(project, search) > _MOST_CHANGE * search.session_count or _is_overtaken(project, search)


def _sessions_changed(project: Project, search: RuleSearch) -> int:
    sessions = sessions_to_search(project)
    arrived = sessions.filter(pk__gt=search.read_to)[:MOST_SESSIONS].count()
    left = sessions.filter(pk__range=(search.read_from, search.read_to)).count()
    return arrived + abs(search.session_count - left)


def _is_overtaken(project: Project, search: RuleSearch) -> bool:
    """Whether the team has since written part of a suggestion, so that only the rest of it should be offered."""
    written = written_rules(project)
    demanded, taken = demanded_by(written), {rule.id for rule in written}
    for rule in search.rules.all():
        demands = demands_of(rule.spec.expect)
        if rule.spec.id not in taken and demands & demanded and demands - demanded:
            return True
    return False


def suggested_rules(project: Project) -> list[SuggestedRule]:
    """Those that would flag the most sessions first, each with its `exceptions`, the newest first."""
    written = written_rules(project)
    demanded, taken = demanded_by(written), {rule.id for rule in written}
    exceptions = RuleException.objects.select_related("session").defer(*LONG_FIELDS_JOINED).order_by("-session")
    rules = SuggestedRule.objects.filter(search__project=project).order_by("id")
    offered = []
    for rule in rules.prefetch_related(Prefetch("exceptions", exceptions)):
        if rule.spec.id not in taken and not demands_of(rule.spec.expect) & demanded:
            offered.append(rule)
    return sorted(offered, key=lambda rule: (rule.kept - rule.tested, -rule.tested))


def suggestions_to_read(project: Project) -> list[Suggestion]:
    rules, catalogue = suggested_rules(project), project_catalogue(project)
    shown = {rule: [one.session_id for one in rule.exceptions.all()][:_EXCEPTIONS_SHOWN] for rule in rules}
    sessions = project.sessions.in_bulk({pk for ids in shown.values() for pk in ids})
    suggestions = []
    for rule, ids in shown.items():
        examples = []
        for session in filter(None, map(sessions.get, ids)):
            for breach in breaches([rule.spec], session.transcript, catalogue):
                examples.append((session, breach, what_happened(breach, session.transcript)))
        suggestions.append(Suggestion(rule, examples))
    return suggestions
