"""Small inputs that were once redacted wrongly. The index says what is right for each; a model wrote the labels."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.standalone

FAULTS = Path(__file__).parents[1] / "data/faults"
ENTRIES = [json.loads(line) for line in (FAULTS / "redaction.index.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["args"][2].partition(".")[0])
def test_a_known_fault_is_redacted_rightly(goldenapp, monkeypatch, entry):
    monkeypatch.chdir(FAULTS)
    said = json.loads(goldenapp(*entry["args"]).stdout)["messages"][0]["content"]
    if "must_not_hold" in entry["right"]:
        assert [text for text in entry["right"]["must_not_hold"] if text in said] == []
    else:
        assert said == entry["right"]["user_text_unchanged"]
