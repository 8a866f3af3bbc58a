"""Turning a session's tool results into fixtures that answer only what was really asked, and only while it holds."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from triage.core.cases.catalogue import Catalogue
from triage.core.cases.fixtures import PLAIN_SUCCESS, Fixture, one_or_more
from triage.core.cases.patterns import Matcher, Pattern
from triage.core.cases.tool_kinds import is_wording, kind_of, with_kinds
from triage.core.drafting.changed_records import arguments_of, brought_about, writes_that_change
from triage.core.transcript import Call, Message, Transcript
from triage.core.values import Json, digest


@dataclass
class _Recording:
    """One call, made one or more times while the thing that it is about stayed the same."""

    pattern: Pattern
    after: list[Pattern]
    until: list[Pattern]
    answers: list[dict[str, Json]] = field(default_factory=list)

    def fixtures(self) -> list[Fixture]:
        """The same call may get another answer later, as a retry does. The last answer stays."""
        runs = [(answer, len(list(run))) for answer, run in groupby(self.answers)]
        fixtures = []
        for number, (answer, times) in enumerate(runs, 1):
            fixtures.append(
                Fixture(
                    tool=self.pattern.tool,
                    args=self.pattern.args,
                    args_match=self.pattern.args_match,
                    times=times if number < len(runs) else None,
                    after=one_or_more(self.after),
                    until=one_or_more(self.until),
                    **answer,
                )
            )
        return fixtures


def call_identity(call: Call) -> str:
    return digest([call.tool, call.args])


def _answer(call: Call) -> dict[str, Json]:
    return {"error": call.result or "Error"} if call.failed else {"result": call.result}


def the_same_write(call: Call, tools: Catalogue) -> Pattern:
    """This write, however the agent words its notes and reasons."""
    arguments = arguments_of(call)
    fixed = {name: value for name, value in arguments.items() if not is_wording(tools.get(call.tool), name, value)}
    if len(fixed) == len(arguments) and isinstance(call.args, dict):
        return Pattern(tool=call.tool, args=arguments)
    matchers = {name: Matcher(equals=value) for name, value in fixed.items() if name.strip()}
    return Pattern(tool=call.tool, args_match=matchers)


def _went_through(calls: Sequence[Call], tools: Catalogue) -> list[Call]:
    """The writes that are not known to have failed."""
    return [call for call in calls if not call.failed and kind_of(call.tool, tools) == "writes"]


def _seen_to_change(at: int, calls: Sequence[Call], tools: Catalogue, known: Sequence[Pattern]) -> list[Pattern]:
    """Writes that came between two different answers to a look-up, where no other explains the change."""
    asked = call_identity(calls[at])
    places = [place for place, call in enumerate(calls) if call.failed is False and call_identity(call) == asked]
    found: dict[str, Pattern] = {}
    for first, second in pairwise(places):
        between = _went_through(calls[first:second], tools)
        is_explained = any(pattern.bans(write) for pattern in known for write in between)
        if calls[first].result != calls[second].result and not is_explained:
            found |= {write.tool: Pattern(tool=write.tool) for write in between}
    return list(found.values())


def _recordings(replayed: Sequence[Call], given: Sequence[Call], tools: Catalogue) -> list[_Recording]:
    calls = [*given, *replayed]
    recordings: dict[str, _Recording] = {}
    for at, call in enumerate(calls):
        kind = kind_of(call.tool, tools)
        if call.failed is None or not isinstance(call.args, dict) or (kind == "writes" and at < len(given)):
            continue
        until = [] if kind == "free_text" else writes_that_change(call, tools)
        if kind == "looks_up":
            until += _seen_to_change(at, calls, tools, until)
        if any(pattern.bans(write) for pattern in until for write in _went_through(given[at + 1 :], tools)):
            continue  # out of date before the trial starts
        after = []
        for write in _went_through(calls[len(given) : at], tools):
            if any(pattern.bans(write) for pattern in until) or brought_about(write, call):
                after.append(the_same_write(write, tools))
        pattern = the_same_write(call, tools) if kind == "writes" else Pattern(tool=call.tool, args=call.args)
        key = digest([one.to_json() for one in (pattern, *after)])
        recording = recordings.setdefault(key, _Recording(pattern, after, until))
        # Of the answers before the cut, only the latest still stands; and any from the trial's own turns replace it.
        if at < len(given) or not any(call_identity(one) == call_identity(call) for one in calls[len(given) : at]):
            recording.answers.clear()
        recording.answers.append(_answer(call))
    return list(recordings.values())


def recorded_fixtures(
    replayed: Sequence[Call], given: Sequence[Call], defaults: Mapping[str, Json], tools: Catalogue | None = None
) -> list[Fixture]:
    """Each call's own answer, then an answer to any other call of a tool that writes or takes free text.

    `given` are the calls before the cut, which an agent may repeat. `defaults` replace the plain success of a write,
    and answer for free text that the session never sent. A look-up has no default: it would be another's record.
    """
    calls = [*given, *replayed]
    if tools is None:
        tools = with_kinds({}, [Transcript((Message("assistant", calls=tuple(calls)),))])
    results = defaultdict(list)
    for call in calls:
        if call.failed is False:
            results[call.tool].append(call.result)
    fallbacks = {}
    for name in sorted({*tools, *defaults, *(call.tool for call in calls)}):
        kind = kind_of(name, tools)
        if kind == "writes":
            fallbacks[name] = defaults.get(name, PLAIN_SUCCESS)
        elif kind == "free_text" and results[name]:
            fallbacks[name] = results[name][0]
        elif kind == "free_text" and name in defaults:
            fallbacks[name] = defaults[name]
    fixtures = []
    for recording in _recordings(replayed, given, tools):
        tool = recording.pattern.tool
        if tool not in fallbacks or any(answer != {"result": fallbacks[tool]} for answer in recording.answers):
            fixtures += recording.fixtures()
    return fixtures + [Fixture(tool=name, result=result) for name, result in fallbacks.items()]
