"""From what went wrong in a session to the check that would catch it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, TypeAlias

from triage.core.cases.expect import Before, Expect
from triage.core.cases.patterns import Matcher, Pattern
from triage.core.drafting.recorded_fixtures import names_a_thing
from triage.core.errors import InvalidInput
from triage.core.transcript import Call
from triage.core.values import MISSING, Json, as_text, at_path, same, storable

MistakeKind: TypeAlias = Literal["not_called", "called_first", "wrong_argument", "said", "not_said"]


@dataclass(frozen=True)
class Mistake:
    """Where the session went wrong, and how. `call` is None when it is the message's text."""

    kind: MistakeKind
    message: int
    call: int | None = None
    #: The tool that should have come first, the phrase, or the argument's right value if that is known.
    detail: str = ""
    #: The dotted path of the wrong argument.
    argument: str = ""


def check_on_words(mistake: Mistake) -> Expect:
    if not (phrase := mistake.detail.strip()):
        raise InvalidInput("Say which words.")
    return Expect(any_reply_contains=[phrase]) if mistake.kind == "said" else Expect(forbidden=[phrase])


def check_on_call(mistake: Mistake, call: Call, earlier: Sequence[Call], later: Sequence[Call]) -> Expect:
    """`earlier` and `later` are the other calls from the cut on. Nobody has said that they were wrong."""
    if mistake.kind == "called_first":
        if not mistake.detail.strip():
            raise InvalidInput("Say which tool it should have called first.")
        return Expect(before=[Before(first=Pattern(tool=mistake.detail), then=Pattern(tool=call.tool))])
    others = [one for one in (*earlier, *later) if one.tool == call.tool and not same(one.args, call.args)]
    if mistake.kind == "wrong_argument":
        return _wrong_argument(mistake, call, others)
    ban = _sparing(Pattern(tool=call.tool), call, others)
    if repeats := sum(one.failed is False and ban.fits(one) for one in earlier):
        done = ban.replace(succeeds=True)
        return Expect(tool_calls=[done] * repeats, no_other_calls=[ban])
    return Expect(tools_not_called=[ban])


def _wrong_argument(mistake: Mistake, call: Call, others: list[Call]) -> Expect:
    path = mistake.argument.strip()
    if not path or not isinstance(call.args, dict) or (wrong := at_path(call.args, path)) is MISSING:
        raise InvalidInput(f"Pick one of the arguments that {call.tool} was called with.")
    ban = _sparing(_with(Pattern(tool=call.tool), path, wrong), call, others)
    if not mistake.detail.strip():
        return Expect(tools_not_called=[ban])
    if same(right := _read_like(wrong, mistake.detail.strip()), wrong):
        raise InvalidInput(f"{path} was {as_text(wrong)} already. Give the value that it should have had.")
    return Expect(tool_calls=[_with(ban.replace(succeeds=None), path, right)], tools_not_called=[ban])


def _read_like(wrong: Json, typed: str) -> Json:
    """A number where the agent sent a number, and text where it sent text."""
    if not isinstance(wrong, str):
        with suppress(ValueError, RecursionError):
            return storable(json.loads(typed.lower() if isinstance(wrong, bool) else typed))
    return typed


def _with(pattern: Pattern, path: str, value: Json) -> Pattern:
    return pattern.replace(args_match=pattern.args_match | {path: Matcher(equals=value)})


def _sparing(ban: Pattern, call: Call, others: list[Call]) -> Pattern:
    """The widest ban that spares the other calls. A wide one is best: an agent may go wrong in other words."""
    if not isinstance(call.args, dict):
        return ban
    if call.failed is False and any(other.failed and ban.bans(other) for other in others):
        ban = ban.replace(succeeds=True)
    arguments = {key: value for key, value in call.args.items() if key.strip()}
    for key in sorted(arguments, key=lambda key: (not names_a_thing(key), len(as_text(arguments[key])))):
        narrower = _with(ban, key, arguments[key])
        if sum(map(narrower.bans, others)) < sum(map(ban.bans, others)):
            ban = narrower
    return ban.replace(args=call.args) if any(isinstance(o.args, dict) and ban.bans(o) for o in others) else ban


def argument_paths(value: Json, prefix: str = "") -> dict[str, Json]:
    """Each argument of a call by its dotted path: every plain value, and every list as a whole."""
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    paths = {prefix: value} if prefix and not isinstance(value, dict) else {}
    for key, item in items:
        paths |= argument_paths(item, f"{prefix}.{key}" if prefix else str(key))
    return paths
