"""Adds flags' notes to the word index, and frees the sessions that were held as promoted without cause."""

import re
import unicodedata
from itertools import groupby

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Exists, OuterRef

# Words are cut as in triage/core/traffic/search_words.py.
UNSPACED = "\u0e00-\u0eff\u2e80-\u9fff\ua000-\ua4cf"
WORD = re.compile(rf"[^\W_{UNSPACED}]{{1,40}}|[^\W_]")
ACCENT = re.compile("[\u0300-\u036f]")
#: What still fits in a tsvector, beside the session's own words.
MAX_BYTES = 100_000
APPEND = {
    "sqlite": "UPDATE session_search SET words = words || ' ' || %s WHERE rowid = %s",
    "postgresql": (
        "UPDATE session_search SET words = words || array_to_tsvector(string_to_array(%s, ' ')) WHERE rowid = %s"
    ),
}


def words_of(text: str) -> str:
    plain = unicodedata.normalize("NFC", ACCENT.sub("", unicodedata.normalize("NFKD", text))).casefold()
    return " ".join(dict.fromkeys(WORD.findall(plain))).encode()[:MAX_BYTES].decode(errors="ignore").rstrip()


def index_notes(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    flags = apps.get_model("triage", "Flag").objects.filter(house_rule=None).exclude(note="")
    additions = []
    for session, rows in groupby(flags.order_by("session").values_list("session", "note"), lambda row: row[0]):
        if words := words_of(" ".join(note for _, note in rows)):
            additions.append((words, session))
    with schema_editor.connection.cursor() as cursor:
        cursor.executemany(APPEND[schema_editor.connection.vendor], additions)


def free_sessions(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Those whose cases were all withdrawn or purged, and those that were flagged after their last case was made."""
    promoted = apps.get_model("triage", "Session").objects.filter(triage="promoted")
    cases = apps.get_model("triage", "Case").objects.filter(source=OuterRef("pk")).exclude(state="withdrawn")
    promoted.filter(~Exists(cases), flagged_at=None).update(triage="")
    since_flagged = cases.filter(created_at__gte=OuterRef("flagged_at"))
    promoted.filter(~Exists(since_flagged), flagged_at__isnull=False).update(triage="open")


class Migration(migrations.Migration):
    dependencies = [("triage", "0020_writers_and_blind_review")]
    operations = [
        migrations.RunPython(index_notes, migrations.RunPython.noop),
        migrations.RunPython(free_sessions, migrations.RunPython.noop),
    ]
