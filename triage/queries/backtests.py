"""What a house rule would have flagged."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import Exists, OuterRef, QuerySet

from triage.core.cases.case import CaseSpec
from triage.core.results.house_rules import RuleTally, breaches
from triage.core.values import digest
from triage.models.cases import Case, Version
from triage.models.house_rules import Backtest
from triage.models.projects import Project
from triage.models.sessions import Flag, Session
from triage.queries.sessions import LONG_FIELDS
from triage.queries.tools import project_catalogue

MOST_SESSIONS = 10_000
_QUICK_SESSIONS = 200
#: Up to this many sessions that came or changed since a backtest are checked when it is read. In a project with live
#: traffic, one that started again for each new session would never be ready.
_MOST_ADDED = 50


@dataclass(frozen=True)
class BacktestView:
    #: None for a rule that is not saved yet.
    rule: Case | None
    is_ready: bool
    #: How many sessions it covers, and how many of them a worker has got through.
    total: int
    done: int = 0
    trouble: str = ""
    #: For each session that breaks the rule, by id, the position of the message at fault.
    broken: dict[int, int | None] = field(default_factory=dict)
    untold: int = 0
    #: The rule's tools that no session called. One that is misspelt bans nothing.
    tools_unseen: list[str] = field(default_factory=list)

    @property
    def _noticed(self) -> Exists:
        """Whether anything but this rule has flagged a session."""
        others = Flag.objects.filter(session=OuterRef("pk"))
        return Exists(others.exclude(house_rule=self.rule) if self.rule else others)

    @property
    def sessions(self) -> QuerySet[Session]:
        """Those that break the rule, with `noticed`. The ones that nobody flagged are the news, so they come first."""
        found = Session.objects.filter(pk__in=list(self.broken)).defer(*LONG_FIELDS)
        return found.annotate(noticed=self._noticed).order_by("noticed", "-id")

    @cached_property
    def unnoticed(self) -> int:
        return self.sessions.filter(~self._noticed).count()


def backtest_basis(version: Version) -> str:
    if not version.spec.expect.valid_tool_args:
        return version.fingerprint
    catalogue = project_catalogue(version.case.project)
    return digest([version.fingerprint, {name: tool.schema for name, tool in catalogue.items()}])


def backtest_of(version: Version) -> BacktestView | None:
    """None if there is none of these checks, or too much has come since."""
    stored = Backtest.objects.filter(version=version, basis=backtest_basis(version)).first()
    if stored is None:
        return None
    project, rule = version.case.project, version.spec
    added = list(project.sessions.filter(revision__gt=stored.revision).values_list("pk", flat=True)[: _MOST_ADDED + 1])
    if stored.trouble and added:
        return None
    if not stored.is_ready:
        return BacktestView(version.case, False, stored.total, stored.done, stored.trouble)
    if len(added) > _MOST_ADDED:
        return None

    tally = RuleTally(dict(stored.broken), set(stored.untold), set(stored.tools_seen))
    covered = project.sessions.filter(pk__gte=stored.first_session)
    if added:
        catalogue = project_catalogue(project)
        for session in covered.filter(pk__in=added).only("project", "body"):
            tally.check(rule, session.pk, session.transcript, catalogue)
    return _ready(version.case, rule, tally, set(covered.values_list("pk", flat=True)))


def quick_backtest(project: Project, case: Case | None, rule: CaseSpec) -> BacktestView:
    """Of a rule as it is being written, on so few sessions that no worker is needed."""
    catalogue, tally, checked = project_catalogue(project), RuleTally(), set()
    for session in project.sessions.only("project", "body").order_by("-id")[:_QUICK_SESSIONS]:
        tally.check(rule, session.pk, session.transcript, catalogue)
        checked.add(session.pk)
    return _ready(case, rule, tally, checked)


def with_reasons(rule: CaseSpec, project: Project, sessions: Sequence[Session]) -> list[tuple[Session, str]]:
    """Each session with what it did against the rule, which is read afresh since no copy of its text is kept."""
    catalogue = project_catalogue(project)
    bodies = project.sessions.only("project", "body").in_bulk([session.pk for session in sessions])
    rows = []
    for session in sessions:
        found = breaches([rule], bodies[session.pk].transcript, catalogue) if session.pk in bodies else []
        rows.append((session, found[0].reason if found else ""))
    return rows


def _ready(case: Case | None, rule: CaseSpec, tally: RuleTally, left: set[int]) -> BacktestView:
    """`left` has the sessions that were checked and have not been erased since."""
    return BacktestView(
        case,
        is_ready=True,
        total=len(left),
        done=len(left),
        broken={pk: message for pk, message in tally.broken.items() if pk in left},
        untold=len(tally.untold & left),
        tools_unseen=sorted(rule.expect.tools - tally.tools),
    )
