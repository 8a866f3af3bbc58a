"""DeepEval's goldens, single-turn and conversational, as JSON or as the rows of its CSV."""

from collections.abc import Collection

from triage.core.cases.expect import Expect
from triage.core.errors import InvalidInput
from triage.core.schema import nearest
from triage.core.values import Json, JsonObject
from triage.formats.case_imports.reading import ImportedCase
from triage.formats.case_imports.shapes import expected_call, fields_of, fixtures_of, list_of, without

ORIGIN = "DeepEval"

_READ = ("id", "name", "input", "expected_output", "expected_tools", "expected_outcome", "turns")
_OWN_METADATA = ("additional_metadata", "custom_column_key_values")
#: What a run produced or a metric reads. `tools_called` is what the agent did then, and so no expectation.
KEPT = ("actual_output", "tools_called", "context", "retrieval_context", "comments", "source_file")
_TELLING = ("actual_output", "expected_output", "expected_tools", "expected_outcome", "retrieval_context")
_KNOWN = (*_READ, *_OWN_METADATA, *KEPT, "scenario", "user_description")
REPLY_NOTE = "the expected output is kept as an example, and is not checked: add what the reply must mention"


def is_golden(keys: set[str]) -> bool:
    if "expect" in keys or not keys & {"input", "scenario"}:
        return False
    return "input" not in keys or "additional_metadata" in keys or any(nearest(key, _TELLING, 0.85) for key in keys)


def is_sheet(keys: Collection[str]) -> bool:
    return "actual_output" in keys or {"expected_tools", "tools_called"} <= set(keys) or "expected_outcome" in keys


def read_golden(line: int, value: JsonObject) -> ImportedCase:
    golden = fields_of(value, "a golden", _KNOWN)
    _refuse_lost_checks(without(golden, _KNOWN))
    draft = ImportedCase(line, {"id": golden.get("id"), "title": golden.get("name")}, ORIGIN)
    draft.data |= {"input": golden.get("input"), "reference_response": golden.get("expected_output")}
    for key in _OWN_METADATA:
        draft.keep(golden[key] if isinstance(golden.get(key), dict) else {key: golden[key]} if key in golden else {})
    if golden.get("expected_output"):
        draft.notes.append(REPLY_NOTE)
    expect_tools(draft, list_of(golden.get("expected_tools"), "expected_tools"))
    if "input" not in golden:
        add_conversation(draft, golden)
    if criteria := outcome_criteria(golden):
        draft.data.setdefault("expect", {})["criteria"] = criteria
    ours: JsonObject = {key: golden[key] for key in ("severity", "bucket", "tags", "safety") if key in golden}
    draft.data |= ours
    draft.keep_unused(without(golden, (*_READ, *_OWN_METADATA, *ours)))
    return draft


def _refuse_lost_checks(unknown: JsonObject) -> None:
    for key in unknown:
        is_slip = key != "severity" and nearest(key, ["severity", *Expect.key_names()], 0.85)
        if is_slip or key.startswith(("expect", "must")):
            raise InvalidInput(f'"{key}" is not a key of a golden, so it would be lost; correct it or take it out')


def expect_tools(draft: ImportedCase, tools: list[Json]) -> None:
    """DeepEval does not mind the order of calls unless it is told to."""
    calls = [expected_call(tool) for tool in tools]
    patterns = [pattern if pattern.get("args") else {"tool": pattern["tool"]} for pattern, _ in calls]
    if patterns:
        draft.data.setdefault("expect", {})["tool_calls"] = [{"any_order": patterns}] if patterns[1:] else patterns
    if fixtures := fixtures_of(calls):
        draft.data["fixtures"] = list_of(draft.data.get("fixtures"), "fixtures") + fixtures


def add_conversation(draft: ImportedCase, golden: JsonObject) -> None:
    """The turns up to the user's last are the input."""
    turns = [fields_of(turn, "a turn") for turn in list_of(golden.get("turns"), "turns")]
    end = max((number for number, turn in enumerate(turns, 1) if turn.get("role") == "user"), default=0)
    draft.data["input"] = [{"role": turn.get("role"), "content": turn.get("content")} for turn in turns[:end]]
    draft.data["title"] = draft.data.get("title") or golden.get("scenario")
    if turns[end:] or any(any(without(turn, ("role", "content")).values()) for turn in turns):
        draft.keep_unused({"turns": turns})


def outcome_criteria(golden: JsonObject) -> list[Json]:
    """The expected outcome is for the judge."""
    return [{"id": "expected_outcome", "text": outcome}] if (outcome := golden.get("expected_outcome")) else []
