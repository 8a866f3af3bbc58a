"""Grows the demo project on PostgreSQL by copying its real rows. Django must be set up before this is imported."""

from collections.abc import Mapping
from typing import Any

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Max, QuerySet
from servers import CONVERSATIONS

from goldenapp.demo.story import Team
from triage.actions.cases import tag_case
from triage.actions.plans import plan_newest
from triage.actions.releases import make_release
from triage.actions.session_imports import import_now
from triage.actions.set_health import request_measurement
from triage.actions.suites import start_suite
from triage.models.audit import AuditEntry
from triage.models.cases import Case, State, Version
from triage.models.failure_modes import Sighting
from triage.models.reviews import Proposal, Review, Status
from triage.models.rounds import Entry, Group
from triage.models.runs import Run, Trial
from triage.models.sessions import Flag, Session, Triage
from triage.queries.set_upkeep.last_measured import snapshot_of

CASES_A_RUN = 500
EDITS_A_RELEASE = 10
#: One session in so many waits in the open round.
WAITING = 50
_SUFFIXED = "key || '-' || shift"
_EARLIER = "- shift * interval '1 ms'"
_COPY_WORDS = """INSERT INTO session_search
    SELECT rowid + shift, words FROM unnest(%s::bigint[]) shift, session_search WHERE rowid = ANY(%s)"""


class Template:
    """Rows that point at each other. A copy's ids, and its links within the template, are all shifted alike."""

    def __init__(self, *rows: QuerySet[Any], **columns: Mapping[str, str]) -> None:
        self._ids = {found.model: list(found.values_list("pk", flat=True)) for found in rows}
        self._first, self._columns = rows[0].model, columns

    def grow_to(self, count: int, counted: QuerySet[Any] | None = None) -> None:
        """Copy until there are `count` rows in the first table, or in the part of it that is `counted`."""
        have = (self._first.objects if counted is None else counted).count()
        copies = -((have - count) // len(self._ids[self._first]))
        last = max(model.objects.aggregate(last=Max("pk"))["last"] for model in self._ids)
        stride = max(map(max, self._ids.values()))
        shifts = [last + stride * copy for copy in range(copies)]
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL session_replication_role = replica")  # the links are right by construction
            for model, ids in self._ids.items():
                cursor.execute(self._insert(model), [shifts, ids])
            for statement in connection.ops.sequence_reset_sql(no_style(), list(self._ids)):
                cursor.execute(statement)
            if Session in self._ids:
                cursor.execute(_COPY_WORDS, [shifts, self._ids[Session]])

    def _insert(self, model: Any) -> str:
        def value(field: Any) -> str:
            shifted = field.primary_key or field.related_model in self._ids
            return self._columns.get(model.__name__, {}).get(field.column) or f'"{field.column}"' + " + shift" * shifted

        fields, table = model._meta.concrete_fields, model._meta.db_table
        names, values = ", ".join(f'"{field.column}"' for field in fields), ", ".join(map(value, fields))
        return (
            f"INSERT INTO {table} ({names}) SELECT {values} FROM unnest(%s::bigint[]) shift, {table} WHERE id = ANY(%s)"
        )


class Seed:
    """Whatever a page shows grows too: the open round, failure modes, the inbox, releases, runs and their number."""

    def __init__(self, team: Team) -> None:
        self._team, self._project, self._runs = team, team.pm.project, None
        new_id = {"key": _SUFFIXED, "origin": "md5(origin || shift)"}
        waiting = Session.objects.filter(triage=Triage.OPEN)
        entries = Entry.objects.filter(session__in=waiting, round__closed_at=None)
        groups, flags = Group.objects.filter(pk__in=entries.values("group")), Flag.objects.filter(session__in=waiting)
        self._waiting = Template(waiting, flags, groups, entries, Session=new_id)
        decided = new_id | {"triage": "CASE WHEN triage = 'open' THEN 'dismissed' ELSE triage END"}
        past = (model.objects.all() for model in (Session, Flag, Sighting))
        self._sessions = Template(*past, Session=decided, Sighting={"happened_at": f"happened_at {_EARLIER}"})
        made_up = Session.objects.latest("id").pk
        import_now(by=team.pm, data=CONVERSATIONS.read_bytes())
        real = Session.objects.filter(pk__gt=made_up)
        self._real_sessions = Template(real, Flag.objects.filter(session__in=real), Session=decided)
        real.filter(triage=Triage.OPEN).update(triage=Triage.DISMISSED)
        own_id = """regexp_replace(body, '^({"id": "[^"]+)', '\\1-' || shift)"""
        # A project has many cases and few house rules, so the demo's rule is not copied.
        paths = {Case: "", Version: "case__", Version.editors.through: "version__case__"}
        paths |= {Proposal: "case__", Review: "proposal__case__"}
        cases = (model.objects.filter(**{f"{path}house_rule": False}) for model, path in paths.items())
        apart = {"key": _SUFFIXED, "source_id": "NULL", "updated_at": f"updated_at {_EARLIER}"}
        self._cases = Template(*cases, Case=apart, Version={"body": own_id})
        self._audit = Template(AuditEntry.objects.all())

    def grow_to(self, sessions: int, cases: int, trials: int) -> None:
        self._waiting.grow_to(sessions // WAITING, Session.objects.filter(triage=Triage.OPEN))
        self._sessions.grow_to(sessions * 4 // 5)
        self._real_sessions.grow_to(sessions)
        self._audit.grow_to(sessions // 2)
        for tenths in (8, 9):
            self._grow_set(cases * tenths // 10)
            make_release(by=self._team.admin)
        self._grow_set(cases)
        self._runs = self._runs or self._real_run()
        self._runs.grow_to(trials)
        self._analyse()
        for _ in range(2):  # to be compared
            start_suite(by=self._team.admin, suite=self._project.suites.get(), trials=1)
            self._team.finish_jobs()
        self._analyse()
        request_measurement(by=self._team.pm)
        self._team.finish_jobs()
        self._analyse()

    def largest(self) -> dict[str, str]:
        """The addresses of the largest things, where following links may have led to a small one."""
        project, (after, before) = self._project, self._project.suites.get().runs.order_by("-id")[:2]
        release, oldest = project.releases.latest("number"), project.cases.earliest("id")
        return {
            "a run of the whole set": after.get_absolute_url(),
            "two runs of the whole set compared": f"{project.url('compare')}?before={before.pk}&after={after.pk}",
            "the newest release": release.get_absolute_url(),
            "what the newest release changed": project.url("release_changes", release.name),
            "the newest release beside the first": f"{project.url('release_changes', release.name)}?since=v1",
            "a case that is in every run": oldest.get_absolute_url(),
            "its history": project.url("case_results", oldest.key),
            "the open round's record": project.rounds.latest("number").get_absolute_url(),
        }

    def census(self) -> str:
        counts = {
            "sessions": Session.objects,
            "in the open round": Entry.objects.filter(round__closed_at=None),
            "cases": Case.objects,
            "in review": Proposal.objects.filter(status=Status.OPEN),
            "in the newest release": self._project.releases.latest("number").versions,
            "runs": Run.objects,
            "results in the suite's newest": self._project.suites.get().runs.latest("id").results,
            "trials": Trial.objects,
        }
        said = ", ".join(f"{rows.count():,} {name}" for name, rows in counts.items())
        return f"{said}. A worker measured the set's health in {snapshot_of(self._project).seconds:.1f} s."

    def _grow_set(self, cases: int) -> None:
        self._cases.grow_to(cases)
        self._analyse()
        plain = self._project.cases.filter(state=State.APPROVED, needs_admission=False, house_rule=False)
        for case in plain.order_by("-id")[cases // 5 :][:EDITS_A_RELEASE]:
            tag_case(by=self._team.pm, case=case, add=[f"set-of-{cases}"], remove=[], reason="Sorted by topic.")
            self._team.approve(self._team.submit(case))

    def _real_run(self) -> Template:
        playable = self._project.cases.filter(house_rule=False).exclude(state__in=(State.RETIRED, State.DRAFT))
        cases = playable.order_by("id")[:CASES_A_RUN]
        self._team.run(self._project.agents.get(is_current=True), plan_newest(list(cases.select_related("latest"))))
        run = Run.objects.latest("id")
        return Template(Trial.objects.filter(result__run=run), run.results.all(), Run.objects.filter(pk=run.pk))

    def _analyse(self) -> None:
        connection.cursor().execute("VACUUM ANALYZE")
