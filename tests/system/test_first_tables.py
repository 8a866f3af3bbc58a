"""A new SQLite database gets the tables that the migrations would have given it."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.processes import GOLDENAPP, environment
from tests.support.shared import ROOT

pytestmark = pytest.mark.standalone


def schema_of(path):
    """Each table's columns and constraints in any order and its count of rows; indexes, triggers and migrations."""
    with closing(sqlite3.connect(path)) as database:
        schema = {"applied": set(database.execute("SELECT app, name FROM django_migrations"))}
        parts = "SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL AND name != 'sqlite_sequence'"
        for kind, name, sql in database.execute(parts):
            if kind == "table":
                schema[name] = sorted(re.split(r", (?=\"|CONSTRAINT)", sql.partition("(")[2].removesuffix(")")))
                schema[name, "rows"] = database.execute(f"SELECT count(*) FROM {name}").fetchone()
            else:
                schema[name] = sql
    return schema


def test_they_are_the_same_and_hold_as_many_rows(tmp_path):
    made, migrated = tmp_path / "made", tmp_path / "migrated"
    for folder, command in (made, GOLDENAPP), (migrated, [sys.executable, ROOT / "manage.py"]):
        env = environment(GOLDEN_DATA_DIR=str(folder), DATABASE_URL="", REDIS_URL="")
        subprocess.run([*command, "migrate"], env=env, check=True, capture_output=True)
    assert schema_of(made / "golden.sqlite3") == schema_of(migrated / "golden.sqlite3")
