"""Small inputs that once got a wrong verdict. The index says what is right for each; a model wrote the labels."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.standalone

FAULTS = Path(__file__).parents[1] / "data/faults"
ENTRIES = [json.loads(line) for line in (FAULTS / "index.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["args"][1].partition(".")[0])
def test_a_known_fault_gets_the_right_verdict(goldenapp, tmp_path, monkeypatch, entry):
    monkeypatch.chdir(FAULTS)
    result = goldenapp(*entry["args"], "--report", tmp_path / "report.json")
    if "verdict_not" in entry["right"]:
        assert result.exit_code != 0, entry["kind"]
    else:
        report = json.loads((tmp_path / "report.json").read_text())
        assert report["cases"][0]["verdict"] == entry["right"]["verdict"], entry["kind"]
