"""Rewrites each run's digest from an entry for each result to a column for each fact. See core/sheets.py."""

from hashlib import sha256
from typing import Any

from django.db import migrations

FIGURES = ("turns", "tokens", "cost_usd")


def each_digest(apps: Any) -> Any:
    digests = apps.get_model("triage", "RunDigest").objects
    for run in list(digests.values_list("run", flat=True)):
        digest = digests.get(run=run)
        yield digest
        digest.save(update_fields=["results"])


def to_columns(apps: Any, schema_editor: Any) -> None:
    for digest in each_digest(apps):
        results = apps.get_model("triage", "Result").objects.filter(run=digest.run_id)
        rows = sorted(results.values_list("pk", "key", "parent", "verdict"), key=lambda r: (r[2] or r[1], r[2], r[0]))
        entries = [digest.results[str(row[0])] for row in rows]
        digest.results = {
            "rows": [row[0] for row in rows],
            "keys": [sha256(row[1].encode()).hexdigest()[:16] for row in rows],
            "is_variant": [bool(row[2]) for row in rows],
            "versions": [entry[0] for entry in entries],
            "verdicts": [row[3] or "error" for row in rows],
            "digests": [f"{entry[1]['case']} {entry[1]['fixtures']}" for entry in entries],
            "judges": [entry[2] for entry in entries],
            "usage": {name: [entry[3].get(name) for entry in entries] for name in FIGURES},
        }


def to_entries(apps: Any, schema_editor: Any) -> None:
    for digest in each_digest(apps):
        sheet = digest.results
        digest.results = {
            str(row): [
                sheet["versions"][at],
                dict(zip(("case", "fixtures"), sheet["digests"][at].split())),
                sheet["judges"][at],
                {name: column[at] for name, column in sheet["usage"].items() if column[at] is not None},
            ]
            for at, row in enumerate(sheet["rows"])
        }


class Migration(migrations.Migration):
    dependencies = [("triage", "0003_indexes_for_large_projects")]
    operations = [migrations.RunPython(to_columns, to_entries)]
