"""Rules that flag a session for triage. Each is off until a project turns it on."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import Field

from triage.core.schema import Part, Phrase
from triage.core.session import FlagData, SessionData
from triage.core.text import Edges, counted, found
from triage.core.values import Json, as_number, digest

RuleName: TypeAlias = Literal[
    "escalation", "tool_error", "long_chain", "repeated_call", "low_rating", "correction", "complaint", "abandoned"
]
Phrases: TypeAlias = Annotated[list[Phrase], Field(max_length=200)]

_CLOSING = re.compile(
    r"anything else|something else|other questions?|further (?:help|assist)|thank|bye|that['’]?s all|that is all|"
    r"you too|cheers|^\W*(?:ok|okay|great|perfect|got it)\W*$|###",
    re.IGNORECASE,
)


class FlagRules(Part):
    on: list[RuleName] = []
    #: Tool names, in which `*` stands for anything.
    escalation_tools: Phrases = ["*human*", "*escalat*", "*handoff", "*live_agent*"]
    tool_errors: Annotated[int, Field(ge=1, le=1000)] = 1
    most_calls: Annotated[int, Field(ge=1, le=1000)] = 12
    repeats: Annotated[int, Field(ge=2, le=1000)] = 3
    #: A rating is low at or below this share of its scale's top.
    low_percent: Annotated[int, Field(ge=0, le=99)] = 40
    #: The top of the scale, for a session that does not give its own.
    rating_top: Annotated[int, Field(ge=1, le=1000)] = 5
    corrections: Phrases = [
        *("that's wrong", "that is wrong", "that's not right", "that's not correct", "that's incorrect"),
        *("not what I asked", "not what I meant", "not what I said", "I already told you", "I didn't ask"),
        *("you misunderstood", "you made a mistake", "you're wrong"),
    ]
    complaints: Phrases = [
        *("unacceptable", "ridiculous", "useless", "terrible", "frustrated", "frustrating", "disappointed"),
        *("waste of time", "not helpful", "a complaint", "your manager", "a supervisor"),
    ]

    def raised(self, session: SessionData) -> dict[str, FlagData]:
        """The flags of the rules that are on, by rule."""
        return dict(self.tried(session, self.on))

    def tried(self, session: SessionData, names: Iterable[str]) -> Iterator[tuple[str, FlagData]]:
        for name in names:
            if note := RULES[name].check(self, session):
                yield name, FlagData(RULES[name].reason, note)


def _escalation(rules: FlagRules, session: SessionData) -> str:
    tools = (call.tool for call in session.transcript.calls)
    hits = (tool for tool in tools if any(fnmatchcase(tool.lower(), one.lower()) for one in rules.escalation_tools))
    return next((f"It called {tool}." for tool in hits), "")


def _tool_error(rules: FlagRules, session: SessionData) -> str:
    failed = [call.tool for call in session.transcript.calls if call.failed]
    tools = ", ".join(dict.fromkeys(failed))
    return f"{counted(len(failed), 'call')} failed: {tools}." if len(failed) >= rules.tool_errors else ""


def _long_chain(rules: FlagRules, session: SessionData) -> str:
    calls = len(session.transcript.calls)
    return f"It made {calls} calls, more than {rules.most_calls}." if calls > rules.most_calls else ""


def _repeated_call(rules: FlagRules, session: SessionData) -> str:
    """Calls whose arguments were not recorded cannot be told to be the same."""
    calls = [call for call in session.transcript.calls if call.args is not None]
    uses = Counter(call.tool for call in calls)
    same = Counter((call.tool, digest(call.args)) for call in calls if uses[call.tool] >= rules.repeats)
    most = ((tool, times) for (tool, _), times in same.most_common(1) if times >= rules.repeats)
    return next((f"It called {tool} {times} times with the same arguments." for tool, times in most), "")


def _scale_top(scale: Json) -> float | None:
    """Of a scale given as 5, "1-5", [1, 5] or {"max": 5}."""
    if isinstance(scale, dict):
        scale = scale.get("max")
    elif isinstance(scale, list) and scale:
        scale = scale[-1]
    elif isinstance(scale, str):
        scale = re.split(r"-|–| to ", scale)[-1]
    return float(top) if (top := as_number(scale, loosely=True)) and top > 0 else None


def _low_rating(rules: FlagRules, session: SessionData) -> str:
    if (rating := as_number(session.metadata.get("rating"), loosely=True)) is None:
        return ""
    top = _scale_top(session.metadata.get("rating_scale")) or rules.rating_top
    return f"Rated {float(rating):g} of {top:g}." if round(float(rating) * 100, 6) <= top * rules.low_percent else ""


def _said(phrases: list[str], texts: Iterable[str]) -> str:
    text = " | ".join(texts)
    return next((f'The user said "{phrase}".' for phrase in phrases if found(phrase, text, Edges.WHOLE_WORDS)), "")


def _user_texts(session: SessionData) -> list[str]:
    return [message.text for message in session.transcript.messages if message.role == "user"]


def _correction(rules: FlagRules, session: SessionData) -> str:
    """The opening message has nothing to correct yet."""
    return _said(rules.corrections, _user_texts(session)[1:])


def _complaint(rules: FlagRules, session: SessionData) -> str:
    return _said(rules.complaints, _user_texts(session))


def _abandoned(rules: FlagRules, session: SessionData) -> str:
    messages = session.transcript.messages
    if not messages or not (text := messages[-1].text.strip()) or messages[-1].calls:
        return ""
    if messages[-1].role == "user":
        return "" if _CLOSING.search(text) else "The user's last message got no reply."
    last_sentence = re.split(r"(?<=[.!])\s+|\n", text)[-1]
    asks = messages[-1].role == "assistant" and last_sentence.rstrip("*_ ").endswith(("?", "？"))
    return "The user never answered the agent's last question." if asks and not _CLOSING.search(last_sentence) else ""


class FlagRule(NamedTuple):
    title: str
    reason: str
    #: Gives the flag's note, or "" if the session is fine.
    check: Callable[[FlagRules, SessionData], str]
    #: The fields of `FlagRules` that tune it.
    settings: tuple[str, ...] = ()


RULES: dict[str, FlagRule] = {
    "escalation": FlagRule("The agent hands over to a person", "escalation", _escalation, ("escalation_tools",)),
    "tool_error": FlagRule("A tool fails", "tool_error", _tool_error, ("tool_errors",)),
    "long_chain": FlagRule("A long chain of calls", "long_chain", _long_chain, ("most_calls",)),
    "repeated_call": FlagRule("The same call, again and again", "long_chain", _repeated_call, ("repeats",)),
    "low_rating": FlagRule("A low rating", "low_rating", _low_rating, ("low_percent", "rating_top")),
    "correction": FlagRule("The user corrects the agent", "correction", _correction, ("corrections",)),
    "complaint": FlagRule("The user complains", "complaint", _complaint, ("complaints",)),
    "abandoned": FlagRule("The conversation stops on an open question", "abandoned", _abandoned),
}
