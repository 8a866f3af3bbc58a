"""The word index of sessions, which no model can describe. See triage/models/search.py."""

from django.db import migrations

CREATE = {
    "sqlite": ["CREATE VIRTUAL TABLE session_search USING fts5(words, tokenize='ascii', detail=none, columnsize=0)"],
    "postgresql": [
        "CREATE TABLE session_search (rowid bigint PRIMARY KEY, words tsvector NOT NULL)",
        "CREATE INDEX session_search_words ON session_search USING gin (words)",
    ],
}


def create(apps, schema_editor):
    for statement in CREATE[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


def drop(apps, schema_editor):
    schema_editor.execute("DROP TABLE session_search")


class Migration(migrations.Migration):
    dependencies = [("triage", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
