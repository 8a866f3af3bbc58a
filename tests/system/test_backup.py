"""A backup of the demo on SQLite, restored on PostgreSQL."""

import zipfile
from contextlib import ExitStack

import pytest

from tests.support.processes import Site, environment, goldenapp, kill

#: What running a server changes by itself.
LIVELY = ("triage_heartbeat.jsonl", "triage_job.jsonl", "backup.json")


def tables(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name not in LIVELY}


def what_users_see(site, token):
    paths = ("/releases", "/releases/v2", "/cases/cancel-with-open-dispute/history", "/runs/4", "/sessions?q=refund")
    return [site.api(token, "GET", path, slug="demo") for path in paths]


def test_a_backup_restores_whole_and_the_restored_server_carries_on(site, tmp_path):
    if not site.env.get("DATABASE_URL"):
        pytest.skip("it takes both databases: set DATABASE_URL")
    (tmp_path / "source").mkdir()
    first, second = tmp_path / "first.zip", tmp_path / "second.zip"
    with ExitStack() as stack:
        source = Site(tmp_path / "source", stack)
        source.env |= {"DATABASE_URL": "", "REDIS_URL": ""}
        token = source.start("--demo").token("someone", "author", slug="demo")
        seen = what_users_see(source, token)
        assert goldenapp("backup", first, env=source.env).returncode == 0
        assert "in use" in goldenapp("restore", first, env=source.env).stderr
        kill(source.server)

    assert "cannot be restored" in goldenapp("restore", source.log, env=site.env).stderr
    restored = goldenapp("restore", first, env=site.env)
    assert (restored.returncode, "another secret key" in restored.stderr) == (0, True)
    goldenapp("backup", second, env=site.env)
    assert tables(second) == tables(first)
    assert what_users_see(site.start(), token) == seen
    assert site.api(token, "POST", "/cases", {"title": "After the restore"}, slug="demo")["version"] == 1


@pytest.mark.standalone
def test_a_backup_of_nothing_is_refused_and_leaves_the_last_one_alone(tmp_path):
    env, last = environment(GOLDEN_DATA_DIR="", DATABASE_URL="", REDIS_URL=""), tmp_path / "golden.zip"
    last.write_bytes(b"yesterday's")
    wrong_folder = goldenapp("backup", last, cwd=tmp_path, env=env)
    assert (wrong_folder.returncode, "GOLDEN_DATA_DIR" in wrong_folder.stderr) == (2, True)
    assert list(tmp_path.iterdir()) == [last]
    empty = goldenapp("backup", last, cwd=tmp_path, env=env | {"DATABASE_URL": f"sqlite:///{tmp_path}/other.db"})
    assert (empty.returncode, "nothing to back up" in empty.stderr) == (2, True)
    assert last.read_bytes() == b"yesterday's"
