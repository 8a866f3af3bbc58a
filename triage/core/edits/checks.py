"""How the checks of a case changed."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from triage.core.cases.expect import Confirmation, Expect
from triage.core.cases.patterns import Pattern
from triage.core.cases.sentences import describe_check, describe_pattern
from triage.core.edits import strictness
from triage.core.edits.change import Change, Effect, loosens_if
from triage.core.values import Json, digest

_BUDGETS = ("max_turns", "max_tool_calls", "max_tokens", "max_cost_usd", "max_seconds")

#: For a check, whether a new item is surely as strict as an old one. For any other, only the same item is.
_KEEPS: dict[str, Callable[[Any, Any], bool]] = {
    "no_other_calls": lambda old, new: new is True or (old is not True and strictness.ban_keeps(old, new)),
    "tools_not_called": strictness.ban_keeps,
    "before": strictness.order_keeps,
    "args_from": strictness.source_keeps,
    "final_schema": strictness.schema_keeps,
    "state_match": strictness.state_keeps,
    "confirmed": strictness.confirmation_keeps,
    "final_contains": strictness.mention_keeps,
    "any_reply_contains": strictness.mention_keeps,
    "forbidden": strictness.forbidden_keeps,
    "stop_reason_contains": strictness.mention_keeps,
    "criteria": lambda old, new: (old.text, old.expected) == (new.text, new.expected),
    "similar_to": lambda old, new: old.text == new.text and new.min >= old.min,
    **dict.fromkeys(_BUDGETS, lambda old, new: new <= old),
}


def check_changes(old: Expect, new: Expect) -> Iterator[Change]:
    was, now = old.to_json(), new.to_json()
    for check in Expect.model_fields:
        if digest(was.get(check)) != digest(now.get(check)):
            yield from _step_changes(old, new) if check == "tool_calls" else _item_changes(check, old, new)


def _items(check: str, expect: Expect) -> dict[str, tuple[Any, str]]:
    """Each thing that a check asks for, with its sentence, by a digest of its JSON."""
    if check not in expect.checks:
        return {}
    value, written = getattr(expect, check), expect.to_json()[check]
    if check == "state_match":
        value = [{path: matcher} for path, matcher in value.items()]
        written = list(written.items())
    values, data = (value, written) if isinstance(value, list) else ([value], [written])
    return dict(zip(map(digest, data), zip(values, describe_check(expect, check), strict=True), strict=True))


def _subject(check: str, item: Any) -> Json:
    """What an item is about, so that an edit shows as one change rather than a removal and an addition."""
    if check == "state_match":
        return list(item)
    if isinstance(item, Confirmation):
        return item.call.tool
    return getattr(item, "id", None) or getattr(getattr(item, "then", item), "tool", None)


def _item_changes(check: str, old: Expect, new: Expect) -> Iterator[Change]:
    field, keeps = f"expect.{check}", _KEEPS.get(check, lambda old, new: False)
    was, now = _items(check, old), _items(check, new)
    added = [entry for key, entry in now.items() if key not in was]
    for item, text in (entry for key, entry in was.items() if key not in now):
        kept = any(keeps(item, other) for other, _ in now.values())
        subject = _subject(check, item)
        at = next((at for at, (other, _) in enumerate(added) if _subject(check, other) == subject), None)
        if at is not None:
            yield Change(field, _edit_headline(check, kept), loosens_if(not kept), text, added.pop(at)[1])
        else:
            headline = "A check was dropped, but another covers it" if kept else "A check was dropped"
            yield Change(field, headline, loosens_if(not kept), before=text)
    yield from (Change(field, "A check was added", after=text) for _, text in added)


def _edit_headline(check: str, kept: bool) -> str:
    if check in _BUDGETS:
        return "A budget was lowered" if kept else "A budget was raised"
    what = "A ban" if check in ("tools_not_called", "no_other_calls", "forbidden") else "A check"
    return f"{what} was changed, and is no less strict" if kept else f"{what} was changed"


def _step_changes(old: Expect, new: Expect) -> Iterator[Change]:
    """Order ties the steps together, so they are compared as one."""
    field = "expect.tool_calls"
    before, after = ("\n".join(f"{text}." for text in describe_check(one, "tool_calls")) for one in (old, new))
    if not new.tool_calls:
        yield Change(field, "The expected calls were dropped", Effect.LOOSENS, before)
    elif not strictness.steps_keep(old.groups, new.groups):
        yield Change(field, "An expected call was dropped, widened or moved", Effect.LOOSENS, before, after)
    else:
        headline = "The expected calls were changed, and ask no less" if before else "Expected calls were added"
        yield Change(field, headline, Effect.HARMLESS, before, after)
    if allowed := _newly_allowed(old, new):
        headline = "A new step allows a call that was banned as an extra one"
        yield Change("expect.no_other_calls", headline, Effect.LOOSENS, after="; ".join(map(describe_pattern, allowed)))


def _newly_allowed(old: Expect, new: Expect) -> list[Pattern]:
    """Under `no_other_calls` a step is also a permission."""
    was, now = old.required, new.required
    more = Counter(pattern.tool for pattern in now) - Counter(pattern.tool for pattern in was)
    limit = old.no_other_calls
    return [p for p in now if p.tool in more and (limit is True or any(ban.tool == p.tool for ban in limit or ()))]
