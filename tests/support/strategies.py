"""Hypothesis strategies. `cases()` gives valid cases as JSON, full of the values that tools tend to mangle."""

from hypothesis import strategies as st

AWKWARD_TEXT = [
    "00123",
    "107505301260286111",
    "退款 ₹2,499 🙂",
    "| item | price |\n|---|---|\n| a \\| b | 1,000 |",
    "one\r\ntwo\rthree\n",
    "\n\nafter two blank lines",
    "  padded\t ",
    "null",
    "true",
    "no",
    "1e3",
    "1.50",
    "2026-03-01",
    '{"looks": "like JSON"}',
    "- a: b # c",
    "=SUM(A1:A2)",
    "</textarea><script>alert(1)</script> &amp;",
    "a, b; c",
    "back\\nslash",
    "line\u2028separator\x85\ufeff",
]
_CHARACTERS = st.characters(codec="utf-8", exclude_characters="\x00")

texts = st.sampled_from(["", " ", *AWKWARD_TEXT]) | st.text(_CHARACTERS, max_size=12)
phrases = st.sampled_from(AWKWARD_TEXT) | st.text(_CHARACTERS, min_size=1, max_size=12).filter(str.strip)
numbers = (
    st.sampled_from([107505301260286111, 10**30, 1.0, 0.1, 1e21, 1e-7])
    | st.integers(-5, 1000)
    | st.floats(allow_nan=False, allow_infinity=False)
)


def _few(items, least=1):
    return st.lists(items, min_size=least, max_size=2)


def _objects(items, keys=texts):
    return st.dictionaries(keys, items, max_size=2)


def _some_of(required=None, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


values = st.recursive(
    st.none() | st.booleans() | numbers | texts, lambda inner: _few(inner, 0) | _objects(inner), max_leaves=4
)
_tools = st.sampled_from(["lookup", "refund", "crm.get-user", "退款"])
_ids = st.sampled_from(["00123", "EVAL-014", "a.b_c"]) | st.from_regex(r"[a-z0-9][a-z0-9._-]{0,12}", fullmatch=True)
_matchers = _some_of(
    equals=values,
    one_of=_few(values),
    contains=values.filter(lambda value: not isinstance(value, str) or value.strip()),
    regex=st.sampled_from([r"^\d{5}$", "a|b", " "]),
    min=st.sampled_from([-1, 0, 0.5]),
    max=st.sampled_from([1, 99.9, 107505301260286111]),
    present=st.booleans(),
).filter(bool)
_argument_limits = {
    "args": _objects(values),
    "args_contain": _objects(values),
    "args_match": _objects(_matchers, phrases),
}
_whens = _some_of(
    {"tool": _tools, "result_match": st.dictionaries(texts, _matchers, min_size=1, max_size=2)},
    same=_few(st.sampled_from(["id", "a.0"]), 0),
)
_schemas = st.sampled_from(
    [
        {},
        {"type": "object"},
        {"type": "object", "properties": {"a": {"type": "string"}, "b": {}}, "required": ["b"]},
        {"type": "array", "items": {"enum": [1, "1", None]}},
    ]
)
_patterns = _tools | _some_of({"tool": _tools}, succeeds=st.booleans(), when=_whens, **_argument_limits)


def _any_order(items):
    return _some_of({"any_order": _few(items)})


_mentions = _few(phrases | _few(phrases))
_criteria = _some_of(
    {"id": phrases, "text": phrases}, expected=st.sampled_from(["satisfied", "not_satisfied", "indeterminate"])
)
_CHECKS = {
    "tool_calls": _few(_patterns | _any_order(_patterns | _any_order(_patterns))),
    "no_other_calls": st.just(True) | _few(_patterns),
    "tools_not_called": _few(_patterns),
    "before": _few(_some_of({"first": _patterns, "then": _patterns})),
    "args_from": _few(_some_of({"tool": _tools, "path": phrases, "from": _tools}, at=texts)),
    "confirmed": _few(_some_of({"call": _patterns, "with": _few(phrases)})),
    "final_contains": _mentions,
    "any_reply_contains": _mentions,
    "forbidden": _few(phrases),
    "final_cites": _few(_some_of({"tool": _tools, "path": texts})),
    "final_schema": _schemas,
    "state_match": st.dictionaries(phrases, _matchers, min_size=1, max_size=2),
    "stop_reason_contains": phrases,
    "max_turns": st.integers(0, 50),
    "max_tool_calls": st.integers(0, 50),
    "max_tokens": st.integers(0, 10**18),
    "max_cost_usd": st.sampled_from([0, 0.05, 1.0, 2]),
    "max_seconds": st.sampled_from([0, 1.5, 30]),
    "valid_tool_args": st.just(True),
    "criteria": st.lists(_criteria, min_size=1, max_size=2, unique_by=lambda criterion: criterion["id"]),
    "similar_to": _some_of({"text": phrases}, min=st.sampled_from([0.5, 0.85, 1.0])),
}
_expectations = st.lists(st.sampled_from(list(_CHECKS)), min_size=1, max_size=6, unique=True).flatmap(
    lambda names: _some_of({name: _CHECKS[name] for name in names})
)
_awaited_call = _tools | _some_of({"tool": _tools}, succeeds=st.just(True), **_argument_limits)
_awaited = _awaited_call | _few(_awaited_call)
_simulated_users = _some_of(
    goal=texts,
    max_replies=st.integers(1, 50),
    otherwise=phrases,
    answers=_few(_some_of({"asked": phrases, "says": phrases}), 0),
    played_by=st.sampled_from(["script", "model"]),
)
_fixtures = st.sampled_from(["result", "error"]).flatmap(
    lambda answer: _some_of(
        {"tool": _tools, answer: values if answer == "result" else phrases},
        times=st.integers(1, 3),
        after=_awaited,
        until=_awaited,
        origin=texts,
        **_argument_limits,
    )
)
_calls = _some_of({"tool": _tools, "args": _objects(values)}) | _some_of(
    {"tool": _tools, "args": _objects(values), "result": values, "failed": st.booleans()}
)
_user_messages = _some_of({"role": st.just("user"), "content": phrases})
_earlier_messages = _some_of({"role": st.sampled_from(["user", "system", "assistant"]), "content": phrases}) | _some_of(
    {"role": st.just("assistant"), "content": st.none() | phrases, "calls": _few(_calls)}
)
_conversations = st.builds(lambda earlier, last: [*earlier, last], _few(_earlier_messages, 0), _user_messages)
_file = {"name": phrases, "media_type": st.just("text/plain")}
_attachments = _some_of(_file | {"text": texts}) | _some_of(_file | {"base64": st.sampled_from(["", "aGk=", "aG\nk="])})
_prose = texts | _few(texts, 0)


def _need_is_allowed(case):
    strict = case.get("severity") in ("critical", "high") or case.get("safety")
    return case | {"trials": {"run": case["trials"]["run"]}} if strict and "trials" in case else case


def cases():
    """Cases that can be run and submitted, as a person might write them: short forms included."""
    kinds = st.sampled_from(["production", "edge_case", "known_failure_mode", "synthetic", "imported"])
    return _some_of(
        {"id": _ids, "input": phrases | _conversations, "expect": _expectations},
        title=texts,
        severity=st.sampled_from(["critical", "high", "medium", "low"]),
        bucket=st.sampled_from(["happy_path", "messy_input", "adversarial", "cost_trap", "policy", "regression"]),
        tags=_few(phrases),
        safety=_few(phrases),
        intent=texts,
        provenance=_some_of({"kind": kinds}, ref=texts),
        follow_ups=_few(phrases),
        simulated_user=_simulated_users,
        entry_state=_objects(values),
        profile_facts=_few(phrases),
        now=st.sampled_from(["2026-03-01T09:30:00Z", "2026-03-01", "2026-03-01 09:30:00.250+05:30"]),
        attachments=_few(_attachments),
        fixtures=_few(_fixtures) | st.lists(_fixtures, min_size=4, max_size=4),
        trials=_some_of({"run": st.integers(3, 9)}, need=st.integers(1, 3)),
        notes=_some_of(
            trajectory=_prose,
            decision_points=_prose,
            acceptable_variance=_prose,
            fixed_requirements=_prose,
            terminal_condition=_prose,
        ),
        reference_response=texts,
        metadata=_objects(values),
    ).map(_need_is_allowed)
