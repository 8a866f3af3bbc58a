"""What a check looks at, and what it answers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.expect import Expect
from triage.core.cases.history import History
from triage.core.cases.mcp_names import with_known_names
from triage.core.transcript import Call, Message, Transcript, calls_in

CheckVerdict: TypeAlias = Literal["pass", "fail", "indeterminate"]


@dataclass(frozen=True)
class Evidence:
    case: CaseSpec
    #: What the agent added; the case's own input is not in it.
    transcript: Transcript
    catalogue: Catalogue

    @property
    def expect(self) -> Expect:
        return self.case.expect

    @cached_property
    def calls(self) -> list[Call]:
        return self._every_call[len(self.given_calls) :]

    @cached_property
    def given_calls(self) -> list[Call]:
        """The calls in the case's input."""
        return self._every_call[: len(calls_in(self.case.messages))]

    @cached_property
    def _every_call(self) -> list[Call]:
        messages = with_known_names([*self.case.messages, *self.transcript.messages], self.expect.tools)
        return History(messages).calls if self.expect.conditions else calls_in(messages)

    def by_message(self) -> Iterator[tuple[Message, range]]:
        """Each message that was added, with the positions of its calls."""
        start = 0
        for message in self.transcript.messages:
            yield message, range(start, start + len(message.calls))
            start += len(message.calls)

    @cached_property
    def final_texts(self) -> list[str]:
        return final_texts(self.case, self.transcript)


def final_texts(case: CaseSpec, transcript: Transcript) -> list[str]:
    """The replies that may count as the last: with a simulated user, that of each turn after the last follow-up.

    Otherwise an agent that had answered rightly would fail for saying goodbye when the user spoke once more.
    """
    if case.simulated_user is None:
        return [transcript.final_text]
    endings = [""]
    for message in transcript.messages:
        if message.role == "user":
            endings.append("")
        elif message.role == "assistant" and message.text:
            endings[-1] = message.text
    return [text for text in endings[len(case.follow_ups) :] if text] or [transcript.final_text]


class CheckOutcome(NamedTuple):
    verdict: CheckVerdict
    reason: str
    #: Positions of the calls at fault.
    calls: tuple[int, ...] = ()


def passed(reason: str) -> CheckOutcome:
    return CheckOutcome("pass", reason)


def failed(reasons: Iterable[str], calls: Iterable[int] = ()) -> CheckOutcome:
    distinct = list(dict.fromkeys(reasons))
    more = [f"And {len(distinct) - 4} more."] if len(distinct) > 4 else []
    return CheckOutcome("fail", " ".join(distinct[:4] + more), tuple(dict.fromkeys(calls)))


def unknown(reason: str) -> CheckOutcome:
    return CheckOutcome("indeterminate", reason)
