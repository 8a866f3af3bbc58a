"""Marks the stored passes that an outage would also get, in each result and in its run's digest."""

import json
from functools import lru_cache
from typing import Any

from django.db import migrations, models

from triage.core.batches import batched
from triage.core.cases.case import CaseSpec
from triage.core.errors import InvalidInput
from triage.core.quality.decoys import passes_an_outage


@lru_cache(maxsize=20_000)
def is_passed_by_an_outage(body: str) -> bool:
    try:
        return passes_an_outage(CaseSpec.from_json(json.loads(body)))
    except InvalidInput:
        return False


def mark_passes(apps: Any, schema_editor: Any) -> None:
    results = apps.get_model("triage", "Result").objects
    digests = apps.get_model("triage", "RunDigest").objects
    for run in list(apps.get_model("triage", "Run").objects.values_list("pk", flat=True)):
        passes = results.filter(run=run, verdict="pass").values_list("pk", "body", "version__body")
        rows = [pk for pk, body, frozen in passes if is_passed_by_an_outage(body or frozen)]
        for batch in batched(rows, 500):
            results.filter(pk__in=batch).update(passes_an_outage=True)
        if rows and (digest := digests.filter(run=run).first()):
            digest.results["outage_rows"] = rows
            digest.save(update_fields=["results"])
    is_passed_by_an_outage.cache_clear()


class Migration(migrations.Migration):
    dependencies = [("triage", "0005_cards_on_other_paths")]
    operations = [
        migrations.AddField("result", "passes_an_outage", models.BooleanField(default=False)),
        migrations.RunPython(mark_passes, migrations.RunPython.noop),
    ]
