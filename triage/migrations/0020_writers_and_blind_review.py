from datetime import datetime
from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import triage.models.fields


def add_earlier_writers(apps: Any, schema_editor: Any) -> None:
    """Give each version that was never approved the writers of those before it, back to the last approved one.

    An approved version stays as it is, and so keeps the approvals that its releases name.
    """
    Version, AuditEntry = apps.get_model("triage", "Version"), apps.get_model("triage", "AuditEntry")
    Editor = Version.editors.through
    editors: dict[int, set[int]] = {}
    for version, user in Editor.objects.values_list("version", "user").iterator():
        editors.setdefault(version, set()).add(user)
    copies = {}
    for entry in AuditEntry.objects.filter(action="case.duplicated").order_by("id"):
        copies[entry.project_id, entry.subject] = entry

    # A copy is younger than its original, so the original's earlier writers are known by the time they are needed.
    earlier: dict[tuple[int, str, int], tuple[set[int], datetime | None]] = {}
    writers: set[int] = set()
    added = []
    columns = ("pk", "case__project", "case__key", "number", "approved_at")
    for pk, project, key, number, approved_at in Version.objects.order_by("case", "number").values_list(*columns):
        if number == 1:
            writers = set()
            if copy := copies.get((project, key)):
                original = (project, copy.facts.get("original"), copy.facts.get("version"))
                inherited, original_approved_at = earlier.get(original, (set(), None))
                if original_approved_at is None or original_approved_at > copy.at:
                    writers = inherited
        earlier[project, key, number] = writers, approved_at
        if approved_at:
            writers = set()
            continue
        own = editors.get(pk, set())
        added += [Editor(version_id=pk, user_id=user) for user in writers - own]
        writers = writers | own
    Editor.objects.bulk_create(added, batch_size=500)


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0019_index_expiring_spans"),
    ]

    operations = [
        migrations.AddField(model_name="project", name="blind_review", field=models.BooleanField(default=True)),
        migrations.AlterField(
            model_name="reminders",
            name="by_webhook",
            field=triage.models.fields.JsonText(default=("round", "review", "red_run")),
        ),
        migrations.CreateModel(
            name="DraftRead",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reads",
                        to="triage.version",
                    ),
                ),
            ],
            options={"constraints": [models.UniqueConstraint(fields=("version", "user"), name="draft_read_once")]},
        ),
        migrations.RunPython(add_earlier_writers, migrations.RunPython.noop),
    ]
