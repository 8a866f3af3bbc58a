"""Finding out whether an agent really takes its tools from `tools_url`, and reports its calls."""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

from triage.core.cases.fixtures import Fixture, FixtureState
from triage.core.replies.seen_calls import with_seen_calls
from triage.core.transcript import Call, Transcript
from triage.core.values import JsonObject, dumps


class Canary(FixtureState):
    """Answers every call with a result that holds a word which no real tool could know."""

    def __init__(self, result: JsonObject) -> None:
        super().__init__(())
        self.word = f"canary-{secrets.token_hex(4)}"
        self._result = result | {"canary": self.word}

    def take(self, call: Call) -> Fixture:
        return Fixture.model_construct(tool=call.tool, result=self._result)

    def is_in(self, call: Call) -> bool:
        return self.word in dumps(call.result)


class Diagnosis(NamedTuple):
    #: None where the test could not tell.
    takes_fixtures: bool | None
    reports_calls: bool | None
    advice: str


def diagnose(canary: Canary, said: Transcript, seen: Sequence[Call], local_calls: int = 0) -> Diagnosis:
    """`said` is the agent's own account, and `seen` the calls that came to `tools_url`."""
    every = with_seen_calls(said, seen).calls
    reports = len(every) == len(said.calls) if every else None
    if len(every) - local_calls > len(seen):
        names = ", ".join(dict.fromkeys(call.tool for call in every if not canary.is_in(call)))
        return Diagnosis(False, reports, f"It called {names} without asking tools_url. Route every tool there.")
    if not seen:
        return Diagnosis(None, None, "It neither asked tools_url nor reported a call. Try a message that needs a tool.")
    asked = {call.tool for call in seen}
    answered = [call for call in said.calls if call.tool in asked and call.failed is False]
    if (ignored := [call.tool for call in answered if not canary.is_in(call)]) and canary.word not in said.final_text:
        advice = f"It asked tools_url, but reports another result for {ignored[0]}, so it may call the real tool too."
        return Diagnosis(False, reports, advice)
    if not reports:
        return Diagnosis(
            True, False, "It leaves calls out of its reply. Golden grades those that it sees at tools_url."
        )
    return Diagnosis(True, True, "It is ready to be run.")
