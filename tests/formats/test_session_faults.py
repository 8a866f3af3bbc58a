"""Small logs that were once misread or refused. The index says what is right for each; a model wrote the labels."""

import json
from pathlib import Path

import pytest

from triage.formats.session_files.reader import read_sessions

pytestmark = pytest.mark.standalone

FAULTS = Path(__file__).parents[1] / "data/faults/sessions"
ENTRIES = [json.loads(line) for line in (FAULTS / "index.jsonl").read_text().splitlines()]


def facts_of(sessions):
    first = sessions[0]
    said = {"system": [], "user": [], "assistant": []}
    for message in first.transcript.messages:
        if message.content:
            said[message.role].append(message.content)
    return {
        "sessions": len(sessions),
        "system": "".join(said["system"]),
        "user_texts": said["user"],
        "replies": said["assistant"],
        "calls": [call.to_json() for call in first.transcript.calls],
        "flags": [flag.reason for flag in first.flags],
        "metadata_rating": first.metadata.get("rating"),
    }


def as_far_as(got, wanted):
    """`got`, without the keys on which the index has no opinion."""
    if isinstance(got, dict) and isinstance(wanted, dict):
        return {key: as_far_as(got.get(key), value) for key, value in wanted.items()}
    if isinstance(got, list) and isinstance(wanted, list) and len(got) == len(wanted):
        return list(map(as_far_as, got, wanted))
    return got


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["args"][2])
def test_a_log_that_was_misread_reads_right(entry):
    sessions = list(read_sessions((FAULTS / entry["args"][2]).read_bytes()))
    assert as_far_as(facts_of(sessions), entry["right"]) == entry["right"], entry["kind"]
    assert "not_read" not in sessions[0].metadata
