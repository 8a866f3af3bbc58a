"""Ways to make a case stricter. Each gives candidates, the likeliest first; `strength` tries them."""

import re
from collections.abc import Iterator

from triage.core.cases.expect import AnyOrder, Before, Citation, Expect, Step
from triage.core.cases.patterns import Matcher, Pattern
from triage.core.text import found
from triage.core.transcript import Call, Transcript
from triage.core.values import Json, as_text, leaves


def _step_for(call: Call) -> Pattern:
    return Pattern(tool=call.tool, succeeds=True if call.failed is False else None)


def _with_step(expect: Expect, step: Pattern) -> Iterator[Expect]:
    steps = expect.tool_calls
    for at in reversed(range(len(steps) + 1)):
        yield expect.replace(tool_calls=[*steps[:at], step, *steps[at:]])
    for at, group in enumerate(expect.groups):
        yield _replacing(expect, at, AnyOrder(any_order=[*group, step]))


def _replacing(expect: Expect, at: int, step: Step) -> Expect:
    return expect.replace(tool_calls=[*expect.tool_calls[:at], step, *expect.tool_calls[at + 1 :]])


def require(expect: Expect, call: Call) -> Iterator[Expect]:
    """The tool, or if it is called more than once, this very call."""
    yield from _with_step(expect, _step_for(call))
    if isinstance(call.args, dict):
        matchers = {name: Matcher(equals=value) for name, value in call.args.items() if name.strip()}
        yield from _with_step(expect, _step_for(call).replace(args_match=matchers))


def order(expect: Expect, first: Call, then: Call) -> Iterator[Expect]:
    yield expect.replace(before=[*expect.before, Before(first=Pattern(tool=first.tool), then=Pattern(tool=then.tool))])
    for half in [expect, *_with_step(expect, _step_for(first))]:
        yield half
        yield from _with_step(half, _step_for(then))


def fix_argument(expect: Expect, call: Call, name: str) -> Iterator[Expect]:
    def narrowed(pattern: Pattern) -> Pattern:
        matcher = Matcher.from_json(_conditions(pattern, name) | {"equals": call.args[name]})
        return pattern.replace(args_match=pattern.args_match | {name: matcher})

    for at, group in enumerate(expect.groups):
        for slot in (slot for slot, pattern in enumerate(group) if pattern.replace(when=None).fits(call)):
            changed = [*group[:slot], narrowed(group[slot]), *group[slot + 1 :]]
            yield _replacing(expect, at, AnyOrder(any_order=changed) if len(changed) > 1 else changed[0])
    yield from _with_step(expect, narrowed(_step_for(call)))


def _conditions(pattern: Pattern, name: str) -> dict[str, Json]:
    return pattern.args_match[name].to_json() if name in pattern.args_match else {}


def no_repeat(expect: Expect, call: Call, total: int) -> Iterator[Expect]:
    if expect.no_other_calls is not True:
        limited = expect.replace(no_other_calls=[*(expect.no_other_calls or []), Pattern(tool=call.tool)])
        yield limited
        yield from _with_step(limited, _step_for(call))
    yield expect.replace(max_tool_calls=total)


def ban(expect: Expect, tool: str) -> Iterator[Expect]:
    yield expect.replace(tools_not_called=[*expect.tools_not_called, Pattern(tool=tool)])


def say_something(expect: Expect, passing: Transcript) -> Iterator[Expect]:
    """Quote a tool's answer, or else mention a word of the reply: best, one that the tools used too."""
    reply, answered = passing.final_text, [call for call in passing.calls if call.failed is False]
    for call in answered:
        for name, value in call.result.items() if isinstance(call.result, dict) else ():
            if re.search(r"\d", as_text(value)) and found(as_text(value), reply):
                yield expect.replace(final_cites=[*expect.final_cites, Citation(tool=call.tool, path=name)])
    known = " ".join(map(as_text, leaves([call.result for call in answered], keys=True))).casefold()
    words = dict.fromkeys(re.findall(r"\w{2,}", reply))
    for word in sorted(words, key=lambda word: (len(word) < 5 or word.casefold() not in known, -len(word)))[:3]:
        yield expect.replace(final_contains=[*expect.final_contains, word])
