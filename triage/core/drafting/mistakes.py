"""From what went wrong in a session to the checks that would catch it."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, TypeAlias

from triage.core.cases.expect import Before, Expect
from triage.core.cases.patterns import Matcher, Pattern
from triage.core.cases.samples import sample_call
from triage.core.cases.sentences import describe_call
from triage.core.cases.tool_kinds import is_prose, names_a_thing
from triage.core.drafting.changed_records import id_arguments
from triage.core.drafting.outcomes import RightOutcome
from triage.core.errors import InvalidInput
from triage.core.transcript import Call
from triage.core.values import MISSING, Json, as_text, at_path, is_number, same, storable

MistakeKind: TypeAlias = Literal["not_called", "called_first", "wrong_argument", "said", "not_said", "omitted"]
#: How much a ban covers: any call to the tool, or only one about the same order or booking.
BanScope: TypeAlias = Literal["tool", "thing"]

#: The mistakes that are about one call.
ABOUT_A_CALL = ("not_called", "called_first", "wrong_argument")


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
    instead: Sequence[RightOutcome] = ()
    #: Left out, the ban is the widest that spares the session's other calls and those in `instead`.
    ban: BanScope | None = None

    @property
    def step(self) -> str:
        """Its place as screens name it: `4` for a message's text, `4.0` for its first call."""
        return str(self.message) if self.call is None else f"{self.message}.{self.call}"

    @property
    def right_calls(self) -> list[Pattern]:
        return [outcome.call for outcome in self.instead if outcome.call]


def check_tool_name(name: str) -> None:
    if not re.fullmatch(r"[^\s,;]+", name):
        raise InvalidInput(f'"{name}" is not the name of a tool. Give one name, as the agent calls it.')


def check_on_words(mistake: Mistake) -> Expect:
    if not (phrase := mistake.detail.strip()):
        raise InvalidInput("Say which words.")
    return Expect(any_reply_contains=[phrase]) if mistake.kind == "said" else Expect(forbidden=[phrase])


def check_on_call(mistake: Mistake, call: Call, earlier: Sequence[Call], later: Sequence[Call]) -> Expect:
    """`earlier` and `later` are the other calls from the cut on. Nobody has said that they were wrong."""
    if mistake.kind == "called_first":
        if not mistake.detail.strip():
            raise InvalidInput("Say which tool it should have called first.")
        check_tool_name(mistake.detail.strip())
        return Expect(before=[Before(first=Pattern(tool=mistake.detail), then=Pattern(tool=call.tool))])

    same_tool = [one for one in (*earlier, *later) if one.tool == call.tool]
    others = [one for one in same_tool if not same(one.args, call.args)]
    wanted = [pattern for pattern in mistake.right_calls if pattern.tool == call.tool]
    right = [sample_call(pattern, call.args).answered("") for pattern in wanted]
    if mistake.kind == "wrong_argument":
        expect = _wrong_argument(mistake, call, others + right)
    else:
        ban = _ban(mistake.ban, call, others + right)
        if repeats := sum(one.failed is False and ban.fits(one) for one in earlier):
            return Expect(tool_calls=[ban.replace(succeeds=True)] * repeats, no_other_calls=[ban])
        expect = Expect(tools_not_called=[ban])

    if clash := next((one for one in right if expect.tools_not_called[0].bans(one)), None):
        raise InvalidInput(
            f"The card would both ban and require {describe_call(clash)}. "
            "Say how the right call differs from the one that was made, or ban less."
        )
    # With the right calls known, any other is a way of making the same mistake; unless the session made one.
    made = [one for one in others if not one.failed and not expect.tools_not_called[0].bans(one)]
    if wanted and all(any(pattern.fits(one) for pattern in wanted) for one in made):
        return expect.replace(no_other_calls=[Pattern(tool=call.tool, succeeds=True)])
    return expect


def subject_of(call: Call) -> str | None:
    """The argument that says which thing a call is about. With one, a ban may cover that thing or the whole tool."""
    names = id_arguments(call.tool, call.args) if isinstance(call.args, dict) else []
    return names[0] if names else None


def _ban(scope: BanScope | None, call: Call, others: list[Call]) -> Pattern:
    if scope == "tool":
        return Pattern(tool=call.tool)
    if scope is None:
        return _sparing(Pattern(tool=call.tool), call, others)
    subject = subject_of(call)
    if subject is None:
        raise InvalidInput(f"This call to {call.tool} names no one thing, so the ban has to cover the whole tool.")
    # Loosely, so that the same order as 7 or as "7" is still that order.
    return _sparing(Pattern(tool=call.tool, args_contain={subject: call.args[subject]}), call, others)


def _wrong_argument(mistake: Mistake, call: Call, others: list[Call]) -> Expect:
    path = mistake.argument.strip()
    if not path or not isinstance(call.args, dict) or (wrong := at_path(call.args, path)) is MISSING:
        raise InvalidInput(f"Pick one of the arguments that {call.tool} was called with.")
    ban = _sparing(_with(Pattern(tool=call.tool), path, wrong), call, others)
    if not mistake.detail.strip():
        return Expect(tools_not_called=[ban])
    if same(right := _read_like(path, wrong, mistake.detail.strip()), wrong):
        raise InvalidInput(f"{path} was {as_text(wrong)} already. Give the value that it should have had.")
    required = _with(ban.replace(succeeds=None, args=None), path, right)
    return Expect(tool_calls=[required], tools_not_called=[ban])


def _read_like(path: str, wrong: Json, typed: str) -> Json:
    """A value of the kind that the agent sent. Any other could never match, and the card would fail every agent."""
    if isinstance(wrong, str):
        return typed
    value = typed
    with suppress(ValueError, RecursionError):
        value = storable(json.loads(typed.lower() if isinstance(wrong, bool) else typed))
    if wrong is None or value is None or type(value) is type(wrong) or (is_number(value) and is_number(wrong)):
        return value
    kinds = {bool: "true or false", list: 'a list, such as ["a", "b"]', dict: "a group of fields"}
    raise InvalidInput(f'{path} is {kinds.get(type(wrong), "a number, with no unit")}, and "{typed}" is not.')


def _with(pattern: Pattern, path: str, value: Json) -> Pattern:
    return pattern.replace(args_match=pattern.args_match | {path: Matcher(equals=value)})


def _sparing(ban: Pattern, call: Call, others: list[Call]) -> Pattern:
    """The widest ban that spares the other calls. A wide one is best: an agent may go wrong in other words."""
    if not isinstance(call.args, dict):
        return ban
    if call.failed is False and any(other.failed and ban.bans(other) for other in others):
        ban = ban.replace(succeeds=True)
    arguments = {key: value for key, value in call.args.items() if key.strip() and not is_prose(value)}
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
