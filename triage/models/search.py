"""The word index of sessions: FTS5 on SQLite, a tsvector on PostgreSQL. A row's `rowid` is its session's id.

It has no trigger and no foreign key, so Django may rebuild or flush the sessions table without knowing of it.
A row whose session is gone matches nothing, and is written over if the id is used again.
"""

from collections.abc import Mapping, Sequence

from django.db import connection
from django.db.models import BooleanField, Func, Q
from django.db.models.expressions import RawSQL

from triage.core.values import dumps

_BY_INDEX = "SELECT rowid FROM session_search WHERE words @@ (SELECT %s::tsquery)"


def _is_sqlite() -> bool:
    return connection.vendor == "sqlite"


def index_words(words: Mapping[int, str]) -> None:
    """Each session's words, with spaces between them, by its id."""
    with connection.cursor() as cursor:
        if _is_sqlite():
            cursor.executemany("INSERT OR REPLACE INTO session_search (rowid, words) VALUES (%s, %s)", [*words.items()])
        elif words:
            cursor.execute(
                "INSERT INTO session_search SELECT id, array_to_tsvector(string_to_array(words, ' ')) "
                "FROM unnest(%s::bigint[], %s::text[]) AS sent (id, words) "
                "ON CONFLICT (rowid) DO UPDATE SET words = excluded.words",
                [list(words), list(words.values())],
            )


def unindex(ids: Sequence[int]) -> None:
    with connection.cursor() as cursor:
        if _is_sqlite():
            cursor.execute("DELETE FROM session_search WHERE rowid IN (SELECT value FROM json_each(%s))", [dumps(ids)])
        else:
            cursor.execute("DELETE FROM session_search WHERE rowid = ANY(%s)", [list(ids)])


def compact_index() -> None:
    """Drop the words of every session that is gone. FTS5 only marks them deleted, until its index is rewritten."""
    with connection.cursor() as cursor:
        cursor.execute(
            "DELETE FROM session_search WHERE NOT EXISTS (SELECT 1 FROM triage_session WHERE id = session_search.rowid)"
        )
        if _is_sqlite():
            cursor.execute("INSERT INTO session_search (session_search) VALUES ('optimize')")


def ids_with(whole: Sequence[str], starts: Sequence[str]) -> RawSQL:
    """The ids of sessions that have each of these words, and a word with each of these starts.

    Both come from `core.traffic.search_words`, so they hold no quote or operator.
    """
    if _is_sqlite():
        query = " AND ".join([*(f'"{word}"' for word in whole), *(f'"{word}"*' for word in starts)])
        return RawSQL("SELECT rowid FROM session_search WHERE session_search MATCH %s", [query])
    return RawSQL("SELECT rowid FROM session_search WHERE words @@ %s::tsquery", [_tsquery(whole, starts)])


def _tsquery(whole: Sequence[str], starts: Sequence[str]) -> str:
    return " & ".join([*(f"'{word}'" for word in whole), *(f"'{word}':*" for word in starts)])


def has_words(whole: Sequence[str], starts: Sequence[str]) -> Q:
    """`ids_with`, as a filter on sessions.

    PostgreSQL takes words that are each common to be common together, and then reads every session to fill a page.
    So unless the newest sessions show that they are, it is not shown the words, and goes by the index.
    """
    if _is_sqlite() or _are_common(query := _tsquery(whole, starts)):
        return Q(pk__in=ids_with(whole, starts))
    with connection.cursor() as cursor:  # once, for a page and its count alike
        cursor.execute(f"SELECT ARRAY({_BY_INDEX})::text", [query])
        ids = RawSQL("(SELECT %s::bigint[])::bigint[]", cursor.fetchone())
    return Q(Func("pk", ids, arg_joiner=" = ANY", template="%(expressions)s", output_field=BooleanField()))


def count_with(project_id: int, whole: Sequence[str], starts: Sequence[str]) -> int | None:
    """How many sessions `has_words` finds, if the index can tell without each being looked up."""
    if _is_sqlite() or _are_common(query := _tsquery(whole, starts)):
        return None
    others = "SELECT FROM triage_session WHERE id = rowid AND (project_id < %s OR project_id > %s)"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT COUNT(*) FROM ({_BY_INDEX} AND NOT EXISTS ({others})) own", [query, *[project_id] * 2])
        return int(cursor.fetchone()[0])


def _are_common(query: str) -> bool:
    with connection.cursor() as cursor:
        newest = "SELECT words FROM session_search ORDER BY rowid DESC LIMIT 100"
        cursor.execute(f"SELECT COUNT(*) >= 20 FROM ({newest}) newest WHERE words @@ %s::tsquery", [query])
        return bool(cursor.fetchone()[0])
