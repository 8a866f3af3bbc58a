"""Cases as a table: the column that each part of a case has, and the export."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from triage.core.cases.case import CaseSpec, Notes
from triage.core.cases.expect import Expect
from triage.core.errors import InvalidInput
from triage.core.values import Json, JsonObject, dumps
from triage.formats.case_files import cells
from triage.formats.files.tables import write_csv


class Field(NamedTuple):
    label: str
    read: cells.Reader
    #: Other headers that mean it, as `key_of` spells them.
    aliases: str = ""


FIELDS = {
    "id": Field("Id", cells.text, "case_id test_id test_case_id"),
    "version": Field("Version", cells.text),
    "title": Field("Title", cells.text, "name case_name test_name summary"),
    "house_rule": Field("House rule", cells.flag, "is_house_rule"),
    "severity": Field("Severity", cells.word, "priority failure_severity failure_severity_if_missed"),
    "bucket": Field("Bucket", cells.word),
    "tags": Field("Tags", cells.phrases, "tag labels"),
    "safety": Field("Safety tags", cells.phrases),
    "intent": Field("Intent", cells.text),
    "provenance": Field("Where it came from", cells.provenance, "source"),
    "parent": Field("Variant of", cells.text),
    "input": Field(
        "What the user says",
        cells.conversation,
        "user_input user_message user_says message prompt question query request utterance task",
    ),
    "follow_ups": Field("Follow-up messages", cells.sentences, "follow_up followups"),
    "simulated_user": Field("The user's replies", cells.structure),
    "entry_state": Field("Entry state", cells.state),
    "profile_facts": Field("Persona facts", cells.sentences, "persona"),
    "now": Field("Time of the case", cells.text),
    "attachments": Field("Attachments", cells.structure),
    "fixtures": Field("Fixtures", cells.structure),
    "tool_calls": Field(
        "Must call, in order",
        cells.calls,
        "must_call should_call expected_tools expected_tool expected_tool_calls expected_tool_use required_tools tools",
    ),
    "tools_called": Field("Must call, in any order", cells.calls),
    "no_other_calls": Field("No other calls", cells.flag_or_calls),
    "tools_not_called": Field(
        "Must never call", cells.calls, "must_not_call should_not_call never_call forbidden_tools banned_tools"
    ),
    "before": Field("Only after", cells.structure),
    "args_from": Field("Argument comes from", cells.structure),
    "confirmed": Field("Only once the user agrees", cells.structure),
    "final_contains": Field(
        "The reply must mention",
        cells.phrases,
        "final_mentions must_mention must_contain must_include must_say reply_must_mention",
    ),
    "any_reply_contains": Field("Some reply must mention", cells.phrases),
    "forbidden": Field(
        "Must never say", cells.phrases, "must_not_say must_not_mention must_not_contain never_say forbidden_phrases"
    ),
    "final_cites": Field("The reply must cite", cells.structure),
    "final_schema": Field("The reply's JSON Schema", cells.structure),
    "state_match": Field("The state afterwards", cells.structure),
    "stop_reason_contains": Field("Stop reason contains", cells.phrase),
    "max_turns": Field("Most turns", cells.whole_number),
    "max_tool_calls": Field("Most tool calls", cells.whole_number),
    "max_tokens": Field("Most tokens", cells.whole_number),
    "max_cost_usd": Field("Most cost, in dollars", cells.amount, "max_cost"),
    "max_seconds": Field("Most seconds", cells.amount),
    "valid_tool_args": Field("Valid tool arguments", cells.flag),
    "criteria": Field("Criteria for the judge", cells.criteria, "rubric rubrics"),
    "similar_to": Field("The reply is similar to", cells.similarity),
    "expect": Field("Every check, as JSON", cells.structure),
    "exempt_from": Field("Exempt from", cells.phrases, "exemptions"),
    "variants": Field("Variant rules", cells.structure),
    "trials": Field("Trials", cells.trials),
    "trajectory": Field("Notes: trajectory", cells.prose, "expected_trajectory notes note"),
    "decision_points": Field("Notes: decision points", cells.prose),
    "acceptable_variance": Field("Notes: acceptable variance", cells.prose),
    "fixed_requirements": Field("Notes: fixed requirements", cells.prose),
    "terminal_condition": Field("Notes: terminal condition", cells.prose),
    "reference_response": Field(
        "Example of a good reply",
        cells.text,
        "expected_output expected_response expected_answer expected_reply reference response answer ground_truth "
        "expected reference_answer reference_output ideal",
    ),
    "metadata": Field("Metadata, as JSON", cells.state, "additional_metadata"),
    "known_failing": Field("Known-failure mark", cells.structure),
}

#: The object that a column's value belongs in, where that is not the case itself.
HOLDERS = dict.fromkeys(Expect.key_names(), "expect") | dict.fromkeys(Notes.key_names(), "notes")

_ALWAYS = ("id", "title", "severity", "provenance", "input", "tool_calls", "tools_not_called", "final_contains")


def write_cases_csv(cases: Iterable[CaseSpec]) -> str:
    """A row a case, and a column for each part that any of them has. Importing it gives the same cases."""
    rows = [_flat(case) for case in cases]
    used = {name for row in rows for name in row}
    names = [name for name in FIELDS if name in used or name in _ALWAYS]
    return write_csv([names, *([_cell(name, row[name]) if name in row else "" for name in names] for row in rows)])


def _flat(case: CaseSpec) -> JsonObject:
    data = case.to_json()
    expect, notes = data.pop("expect", {}), data.pop("notes", {})
    return {**data, **expect, **notes}


def _cell(name: str, value: Json) -> str:
    """Plain words where they read back as the same value, and JSON where they would not."""
    plain, wanted = _plain(name, value), _bare(name, value)
    with suppress(InvalidInput):
        if cells.survives(plain) and FIELDS[name].read(plain) == wanted:
            return plain
    return dumps(value)


def _bare(name: str, value: Json) -> Json:
    """A step that says no more than its tool is the tool's name."""
    return [step["tool"] if list(step) == ["tool"] else step for step in value] if name == "tool_calls" else value


def _plain(name: str, value: Json) -> str:
    if name == "provenance":
        return ": ".join(value.values())
    value = _bare(name, value)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return value if isinstance(value, str) else ""
