"""The last few results of each case in a list, in one query however long the history is."""

from collections.abc import Collection
from typing import NamedTuple

from django.db import connection

from triage.models.projects import Project

RECENT = 6

# The ORM's way, a window function, would read each case's whole history.
_NEWEST = f"""SELECT id FROM triage_result WHERE case_id = c.id AND key = c.key AND verdict <> ''
    ORDER BY id DESC LIMIT {RECENT}"""
_AMONG_NEWEST = {"sqlite": f"IN ({_NEWEST})", "postgresql": f"= ANY(ARRAY({_NEWEST}))"}
_QUERY = """SELECT c.key, r.verdict, r.run_id, (SELECT agent_label FROM triage_run WHERE id = r.run_id)
    FROM triage_case c JOIN triage_result r ON r.id {among} WHERE c.project_id = %s AND c.key IN ({keys})
    ORDER BY r.id DESC"""


class Recent(NamedTuple):
    key: str
    verdict: str
    run_id: int
    agent_label: str


def recent_results(project: Project, keys: Collection[str]) -> dict[str, list[Recent]]:
    """By the case's id, newest first."""
    found: dict[str, list[Recent]] = {key: [] for key in keys}
    if keys:
        query = _QUERY.format(among=_AMONG_NEWEST[connection.vendor], keys=", ".join(["%s"] * len(keys)))
        with connection.cursor() as cursor:
            cursor.execute(query, [project.pk, *keys])
            for row in cursor.fetchall():
                found[row[0]].append(Recent(*row))
    return found
