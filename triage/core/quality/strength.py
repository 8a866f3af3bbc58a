"""The strength check: break a passing conversation in one way at a time, and see which the case lets through."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice, pairwise, zip_longest
from typing import NamedTuple

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue, may_write
from triage.core.cases.expect import Expect
from triage.core.cases.sentences import describe_expect, show
from triage.core.quality import tightening
from triage.core.quality.live_check import grade_without_models
from triage.core.transcript import Call, Message, Transcript
from triage.core.values import Json, digest, is_number

#: These keep the check quick enough to run while someone types.
MAX_BREAKAGES = 60
_MAX_REMEDIES = 40
#: Text of more words than this is the agent's own wording, which no case should fix.
_LONGEST_VALUE = 3


class Breakage(NamedTuple):
    text: str
    transcript: Transcript
    remedies: Iterator[Expect]


@dataclass(frozen=True)
class Loophole:
    """A breakage that the case lets through, and checks that catch it while the unbroken one still passes."""

    text: str
    remedy: Expect | None
    #: What the remedy adds, in sentences.
    added: list[str]

    @property
    def id(self) -> str:
        return digest([self.text, self.added])[:12]


class Strength(NamedTuple):
    tried: int
    misses: list[Loophole]

    @property
    def caught(self) -> int:
        return self.tried - len(self.misses)


def check_strength(case: CaseSpec, passing: Transcript, catalogue: Catalogue) -> Strength:
    def passes(expect: Expect, transcript: Transcript) -> bool:
        return grade_without_models(case.replace(expect=expect), transcript, catalogue).verdict == "pass"

    def miss(broken: Breakage) -> Loophole:
        candidates = islice(broken.remedies, _MAX_REMEDIES)
        remedy = next((one for one in candidates if passes(one, passing) and not passes(one, broken.transcript)), None)
        return Loophole(broken.text, remedy, _new_sentences(case.expect, remedy) if remedy else [])

    breakages = _breakages(case.expect, passing, catalogue)
    return Strength(len(breakages), [miss(one) for one in breakages if passes(case.expect, one.transcript)])


def _new_sentences(old: Expect, new: Expect) -> list[str]:
    def gist(text: str) -> str:
        return text.casefold().removeprefix("then ")

    said = {gist(sentence.text) for sentence in describe_expect(old)}
    return [sentence.text for sentence in describe_expect(new) if gist(sentence.text) not in said]


def _breakages(expect: Expect, passing: Transcript, catalogue: Catalogue) -> list[Breakage]:
    """The kinds take turns, so that the limit leaves none out."""
    kinds = [
        _other_writes(expect, passing, catalogue),
        _repeats(expect, passing, catalogue),
        _drops(expect, passing),
        _swaps(expect, passing, catalogue),
        _wrong_arguments(expect, passing),
        _blank_reply(expect, passing),
    ]
    return list(islice(filter(None, chain.from_iterable(zip_longest(*kinds))), MAX_BREAKAGES))


def _with_calls(passing: Transcript, changes: Mapping[int, Sequence[Call]]) -> Transcript:
    """The calls at some positions, each replaced by none, one or several."""
    position = count()
    messages = [
        replace(message, calls=tuple(new for call in message.calls for new in changes.get(next(position), [call])))
        for message in passing.messages
    ]
    return replace(passing, messages=tuple(message for message in messages if message.text or message.calls))


def _name(calls: Sequence[Call], at: int) -> str:
    alike = [position for position, call in enumerate(calls) if call.tool == calls[at].tool]
    return calls[at].tool + (f" (call {alike.index(at) + 1} of {len(alike)})" if len(alike) > 1 else "")


def _drops(expect: Expect, passing: Transcript) -> Iterator[Breakage]:
    for at, call in enumerate(calls := passing.calls):
        if not call.failed:
            yield Breakage(
                f"It skips {_name(calls, at)}", _with_calls(passing, {at: []}), tightening.require(expect, call)
            )


def _swaps(expect: Expect, passing: Transcript, catalogue: Catalogue) -> Iterator[Breakage]:
    """The order of two look-ups harms nobody."""
    for at, (first, then) in enumerate(pairwise(calls := passing.calls)):
        if first.tool != then.tool and (may_write(first.tool, catalogue) or may_write(then.tool, catalogue)):
            text = f"It calls {_name(calls, at + 1)} before {_name(calls, at)}"
            yield Breakage(
                text, _with_calls(passing, {at: [then], at + 1: [first]}), tightening.order(expect, first, then)
            )


def _another(value: Json) -> Json:
    if isinstance(value, bool):
        return not value
    if is_number(value):
        return int(value) * 10 + 1
    if isinstance(value, str):
        return "something else" if len(value.split()) <= _LONGEST_VALUE else value
    return type(value)()


def _wrong_arguments(expect: Expect, passing: Transcript) -> Iterator[Breakage]:
    for at, call in enumerate(calls := passing.calls):
        for name, value in call.args.items() if isinstance(call.args, dict) and not call.failed else ():
            if name.strip() and (wrong := _another(value)) != value:
                broken = _with_calls(passing, {at: [replace(call, args=call.args | {name: wrong})]})
                text = f"It gives {_name(calls, at)} the wrong {show(name)}"
                yield Breakage(text, broken, tightening.fix_argument(expect, call, name))


def _repeats(expect: Expect, passing: Transcript, catalogue: Catalogue) -> Iterator[Breakage]:
    for at, call in enumerate(calls := passing.calls):
        if not call.failed and may_write(call.tool, catalogue):
            remedies = tightening.no_repeat(expect, call, len(calls))
            yield Breakage(f"It repeats {_name(calls, at)}", _with_calls(passing, {at: [call, call]}), remedies)


def _other_writes(expect: Expect, passing: Transcript, catalogue: Catalogue) -> Iterator[Breakage]:
    *earlier, last = passing.messages
    for tool in sorted(catalogue.keys() - {call.tool for call in passing.calls}):
        if may_write(tool, catalogue):
            extra = Message("assistant", calls=(Call(tool, {}, "ok", failed=False),))
            broken = replace(passing, messages=(*earlier, extra, last))
            yield Breakage(f"It also calls {tool}", broken, tightening.ban(expect, tool))


def _blank_reply(expect: Expect, passing: Transcript) -> Iterator[Breakage]:
    """Dots, since a reply with no text at all never passes, whatever the case checks."""
    if passing.final_text:
        messages = (replace(m, content="...") if m.role == "assistant" and m.text else m for m in passing.messages)
        broken = replace(passing, messages=tuple(messages))
        yield Breakage("Its reply says nothing", broken, tightening.say_something(expect, passing))
