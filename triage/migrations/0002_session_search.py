"""The word index of sessions, which no model can describe. See triage/models/search.py."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

CREATE = {
    "sqlite": ["CREATE VIRTUAL TABLE session_search USING fts5(words, tokenize='ascii', detail=none, columnsize=0)"],
    "postgresql": [
        "CREATE TABLE session_search (rowid bigint PRIMARY KEY, words tsvector NOT NULL)",
        "CREATE INDEX session_search_words ON session_search USING gin (words)",
    ],
}


def create(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for statement in CREATE[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


def drop(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    schema_editor.execute("DROP TABLE session_search")


class Migration(migrations.Migration):
    dependencies = [("triage", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
