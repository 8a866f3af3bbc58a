"""`goldenapp run`, in this process."""

import json
import sys

import pytest
from click.testing import CliRunner

from goldenapp.cli import main


@pytest.fixture
def run_cases(tmp_path, monkeypatch):
    """Runs a file of these cases. The result has the `report`, if one was written."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def run(cases, *arguments):
        (tmp_path / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
        result = CliRunner().invoke(main, ["run", "cases.jsonl", "--report", "report.json", *map(str, arguments)])
        assert result.exception is None or isinstance(result.exception, SystemExit), result.exc_info
        report = tmp_path / "report.json"
        result.report = json.loads(report.read_text()) if report.exists() else None
        return result

    return run
