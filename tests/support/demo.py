"""The demo's project. It is told once in a test process, and its rows are then copied into each test's database."""

import threading

import pytest
from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, transaction

from goldenapp.demo import agent, story
from triage.models.heartbeats import Heartbeat


def _models():
    return [one for one in apps.get_app_config("triage").get_models(include_auto_created=True) if one is not Heartbeat]


def _rows():
    """By table and columns."""
    tables = {"session_search": ["rowid", "words"]}
    for model in _models():
        if model._meta.managed:
            tables[model._meta.db_table] = [one.column for one in model._meta.concrete_fields if not one.generated]
    found = {}
    with connection.cursor() as cursor:
        for table, columns in tables.items():
            names = ", ".join(map(connection.ops.quote_name, columns))
            cursor.execute(f"SELECT {names} FROM {table}")
            found[table, names] = cursor.fetchall()
    return found


@transaction.atomic
def _restore(found):
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM session_search")  # no model has it, so it is not emptied between tests
        for (table, names), rows in found.items():
            if rows:
                cursor.executemany(f"INSERT INTO {table} ({names}) VALUES ({', '.join(['%s'] * len(rows[0]))})", rows)
        for statement in connection.ops.sequence_reset_sql(no_style(), _models()):
            cursor.execute(statement)


@pytest.fixture(scope="session")
def _demo_agent():
    with agent.Server(("127.0.0.1", 0), agent.Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="session")
def _demo_rows():
    return {}


@pytest.fixture
def demo(transactional_db, _demo_agent, _demo_rows):
    """The demo's project on the test's own database. Ask for it before a browser, whose event loop is in its way."""
    if _demo_rows:
        _restore(_demo_rows)
    else:
        story.tell(_demo_agent)
        _demo_rows.update(_rows())
