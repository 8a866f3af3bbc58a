"""Google ADK eval sets and test files, old and new. Each turn is a case, with the turns before it as its input."""

from dataclasses import dataclass, field

from triage.core.errors import InvalidInput
from triage.core.naming import suggest_id
from triage.core.values import Json, JsonObject, as_text, digest
from triage.formats.case_files.cells import key_of
from triage.formats.case_imports.columns import is_known
from triage.formats.case_imports.reading import ImportedCase
from triage.formats.case_imports.shapes import criteria_of, expected_call, fields_of, fixtures_of, list_of, without

ORIGIN = "Google ADK"

_CASE = ("eval_id", "conversation", "session_input", "rubrics", "creation_timestamp")
_TURN = ("invocation_id", "user_content", "final_response", "intermediate_data", "rubrics", "creation_timestamp")
_STEPS = ("tool_uses", "tool_responses", "invocation_events")
_OLD_TURN = ("query", "expected_tool_use", "reference")
_REPLY_NOTE = "the expected reply is kept as an example, and is not checked: add what the reply must mention"


@dataclass
class _EvalTurn:
    says: str
    reply: str
    #: None when the file does not say what is called, which is not the same as "nothing".
    calls: list[tuple[JsonObject, Json]] | None
    criteria: list[Json] = field(default_factory=list)
    unused: JsonObject = field(default_factory=dict)

    @property
    def messages(self) -> list[JsonObject]:
        calls: list[JsonObject] = [
            {"args": {}} | call | ({} if out is None else {"result": out}) for call, out in self.calls or ()
        ]
        steps = [{"role": "assistant", "content": None, "calls": [call]} for call in calls]
        reply = [{"role": "assistant", "content": self.reply}] if self.reply else []
        return [{"role": "user", "content": self.says}, *steps, *reply]


def is_set(keys: set[str]) -> bool:
    return "eval_cases" in keys or {"eval_id", "conversation"} <= keys or {"name", "data"} <= keys


def is_old_turn(keys: set[str]) -> bool:
    """A row with a "query" and an "answer" stands alone, and is no turn of a conversation."""
    if "query" not in keys or keys & {"input", "expect"}:
        return False
    return "expected_tool_use" in keys or not any(map(is_known, keys - set(_OLD_TURN)))


def read_set(line: int, value: JsonObject) -> list[ImportedCase]:
    data = fields_of(value, "an eval set")
    if "data" in data:
        session = fields_of(data.get("initial_session") or data.get("initial_state"), "the initial session")
        state = session.get("state") or fields_of(session.get("session"), "the session").get("state")
        turns = [(line, turn) for turn in list_of(data["data"], "data")]
        return read_old_turns(turns, as_text(data.get("name", "")), state)
    cases = list_of(data["eval_cases"], "eval_cases") if "eval_cases" in data else [value]
    return [draft for case in cases for draft in _eval_case(line, case, data.get("eval_set_id", ""))]


def _eval_case(line: int, value: Json, set_id: Json) -> list[ImportedCase]:
    failed = ImportedCase(line)
    name = next((as_text(v) for k, v in value.items() if key_of(k) == "eval_id"), "") if isinstance(value, dict) else ""
    with failed.collecting(f'eval case "{name}"'):
        case = fields_of(value, "an eval case", (*_CASE, "conversation_scenario"))
        turns = [_turn(item, case) for item in list_of(case.get("conversation"), "conversation")]
        turns = turns or [_scenario(case)]
        turns[-1].unused |= without(case, _CASE)
        state = fields_of(case.get("session_input"), "session_input").get("state")
        return _drafts([(line, turn) for turn in turns], name, state, set_id)
    return [failed]


def _scenario(case: JsonObject) -> _EvalTurn:
    """A simulated user cannot be replayed: only its first message is a test."""
    opening = fields_of(case.get("conversation_scenario"), "conversation_scenario").get("starting_prompt")
    if not opening:
        raise InvalidInput('it has no "conversation"')
    return _EvalTurn(as_text(opening), "", None, _rubrics(case))


def _turn(value: Json, case: JsonObject) -> _EvalTurn:
    data = fields_of(value, "a turn", _TURN)
    steps = fields_of(data.get("intermediate_data"), "intermediate_data", (*_STEPS, "intermediate_responses"))
    asked = _parts(data.get("user_content"))
    if not asked:
        raise InvalidInput('a turn has no "user_content"')
    unused = without(data, _TURN) | without(steps, _STEPS) | {"user_parts": [p for p in asked if "text" not in p]}
    calls = _calls(steps) if "intermediate_data" in data else None
    return _EvalTurn(
        _text(asked), _text(_parts(data.get("final_response"))), calls, _rubrics(case) + _rubrics(data), unused
    )


def _parts(content: Json) -> list[JsonObject]:
    return [fields_of(part, "a part") for part in list_of(fields_of(content, "a message").get("parts"), "parts")]


def _text(parts: list[JsonObject]) -> str:
    return "\n".join(as_text(part["text"]) for part in parts if "text" in part and not part.get("thought"))


def _calls(steps: JsonObject) -> list[tuple[JsonObject, Json]]:
    uses, responses, events = (list_of(steps.get(key), key) for key in _STEPS)
    parts = [part for event in events for part in _parts(fields_of(event, "an event").get("content"))]
    uses = uses + [part["function_call"] for part in parts if "function_call" in part]
    responses = responses + [part["function_response"] for part in parts if "function_response" in part]
    waiting = [fields_of(response, "a tool response") for response in responses]
    return [(expected_call(use)[0], _answer(fields_of(use, "a tool use"), waiting)) for use in uses]


def _answer(use: JsonObject, waiting: list[JsonObject]) -> Json:
    for place, response in enumerate(waiting):
        if all(use[key] == response[key] for key in ("id", "name") if key in use and key in response):
            return waiting.pop(place).get("response")
    return None


def _rubrics(data: JsonObject) -> list[Json]:
    rubrics = [fields_of(rubric, "a rubric") for rubric in list_of(data.get("rubrics"), "rubrics")]
    texts = [fields_of(rubric.get("rubric_content"), "rubric_content").get("text_property") for rubric in rubrics]
    found = ({"id": rubric.get("rubric_id"), "text": text} for rubric, text in zip(rubrics, texts, strict=True))
    return [{key: value for key, value in one.items() if value} for one in found]


def read_old_turns(items: list[tuple[int, Json]], name: str = "", state: Json = None) -> list[ImportedCase]:
    """One conversation. A turn that cannot be read takes the later ones with it, since it is part of their input."""
    turns: list[tuple[int, _EvalTurn]] = []
    for line, item in items:
        try:
            turns.append((line, _old_turn(item)))
        except InvalidInput as error:
            later = [
                ImportedCase(n, problems=["an earlier turn could not be read"]) for n, _ in items[len(turns) + 1 :]
            ]
            return [*_drafts(turns, name, state), ImportedCase(line, problems=list(error.problems)), *later]
    return _drafts(turns, name, state)


def _old_turn(value: Json) -> _EvalTurn:
    data = fields_of(value, "a turn", _OLD_TURN)
    if not isinstance(data.get("query"), str):
        raise InvalidInput('"query" should be text')
    uses = [expected_call(use) for use in list_of(data.get("expected_tool_use"), "expected_tool_use")]
    calls = uses if "expected_tool_use" in data else None
    return _EvalTurn(data["query"], as_text(data.get("reference", "")), calls, unused=without(data, _OLD_TURN))


def _drafts(turns: list[tuple[int, _EvalTurn]], name: str, state: Json, set_id: Json = "") -> list[ImportedCase]:
    drafts, earlier = [], list[JsonObject]()
    stem = f"{suggest_id(name.rpartition('/')[2].removesuffix('.test.json'), 'adk')}-{digest([set_id, name])[:6]}"
    for number, (line, turn) in enumerate(turns, 1):
        draft = _draft(line, turn, earlier)
        draft.data |= {"id": f"{stem}-turn-{number}" if name else "", "entry_state": state}
        draft.data["provenance"] = {"kind": "imported", "ref": ", ".join(filter(None, [ORIGIN, name]))}
        drafts.append(draft)
        earlier += turn.messages
    return drafts


def _draft(line: int, turn: _EvalTurn, earlier: list[JsonObject]) -> ImportedCase:
    """ADK matches a trajectory exactly, so no call beyond the expected ones is allowed."""
    calls = turn.calls or []
    data = {
        "input": [*earlier, turn.messages[0]] if earlier else turn.says,
        "fixtures": fixtures_of(calls),
        "expect": {
            "tool_calls": [pattern for pattern, _ in calls],
            "no_other_calls": turn.calls is not None,
            "criteria": criteria_of(turn.criteria),
        },
        "reference_response": turn.reply,
    }
    draft = ImportedCase(line, data, ORIGIN, notes=[_REPLY_NOTE] if turn.reply else [])
    draft.keep_unused(turn.unused)
    return draft
