"""Grows the demo project on PostgreSQL by copying its real rows. Django must be set up before this is imported."""

from collections.abc import Mapping
from typing import Any

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Max, QuerySet

from goldenapp.demo.story import Team
from triage.actions.runs import plan_newest
from triage.models.audit import AuditEntry
from triage.models.cases import Case, Version
from triage.models.reviews import Proposal, Review
from triage.models.runs import Result, Run, Trial
from triage.models.sessions import Flag, Session

CASES_A_RUN = 500
SUFFIXED = "key || '-' || shift"


class Template:
    """Rows that point at each other. A copy's ids, and its links within the template, are all shifted alike."""

    def __init__(self, *rows: QuerySet[Any], **columns: Mapping[str, str]) -> None:
        self._ids = {found.model: list(found.values_list("pk", flat=True)) for found in rows}
        self._first, self._columns = rows[0].model, columns

    def grow_to(self, count: int) -> list[int]:
        """Copy until the first table has `count` rows, and give the shifts."""
        copies = -((self._first.objects.count() - count) // len(self._ids[self._first]))
        stride = max(model.objects.aggregate(last=Max("pk"))["last"] or 0 for model in self._ids)
        shifts = [stride * copy for copy in range(1, copies + 1)]
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL session_replication_role = replica")  # the links are right by construction
            for model, ids in self._ids.items():
                cursor.execute(self._insert(model), [shifts, ids])
            for statement in connection.ops.sequence_reset_sql(no_style(), list(self._ids)):
                cursor.execute(statement)
        return shifts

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
    def __init__(self, team: Team) -> None:
        self._team, self._runs = team, None
        self._session_ids = list(Session.objects.values_list("pk", flat=True))
        decided = "CASE WHEN triage = 'open' THEN 'dismissed' ELSE triage END"
        self._sessions = Template(
            Session.objects.all(),
            Flag.objects.all(),
            Session={"key": SUFFIXED, "origin": "md5(origin || shift)", "triage": decided},
        )
        own_id = """regexp_replace(body, '^({"id": "[^"]+)', '\\1-' || shift)"""
        cases = (model.objects.all() for model in (Case, Version, Version.editors.through, Proposal, Review))
        self._cases = Template(*cases, Case={"key": SUFFIXED}, Version={"body": own_id})
        self._audit = Template(AuditEntry.objects.all())

    def grow_to(self, sessions: int, cases: int, trials: int) -> None:
        shifts = self._sessions.grow_to(sessions)
        self._cases.grow_to(cases)
        self._audit.grow_to(sessions // 2)
        self._runs = self._runs or self._real_run()
        self._runs.grow_to(trials // (CASES_A_RUN * 3) + 8)
        with connection.cursor() as cursor:
            copy = (
                "INSERT INTO session_search SELECT rowid + shift, words FROM unnest(%s::bigint[]) shift, session_search"
            )
            cursor.execute(f"{copy} WHERE rowid = ANY(%s)", [shifts, self._session_ids])
            cursor.execute("VACUUM ANALYZE")

    def _real_run(self) -> Template:
        project = self._team.pm.project
        cases = project.cases.exclude(state="retired").select_related("latest").order_by("id")[:CASES_A_RUN]
        self._team.run(project.agents.get(is_current=True), plan_newest(list(cases)))
        run = Run.objects.latest("id")
        return Template(
            Run.objects.filter(pk=run.pk), Result.objects.filter(run=run), Trial.objects.filter(result__run=run)
        )
