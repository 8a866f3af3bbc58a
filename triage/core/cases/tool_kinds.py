"""What each tool does: it writes, looks something up, or takes free text. Proposed, until a person has said."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from triage.core.cases.catalogue import Catalogue, ToolSpec, learn_tools
from triage.core.transcript import Call, Transcript
from triage.core.values import Json, at_path, digest, leaves, same

ToolKind: TypeAlias = Literal["writes", "looks_up", "free_text"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READING = _words(
    """get list search find lookup look read fetch query retrieve check view show describe calculate compute count
    estimate quote validate verify track inspect browse can is has"""
)
_HANDING_OVER = _words("handoff handover escalate human humans operator")
_WRITING = _HANDING_OVER | _words(
    """accept activate add adjust append apply approve archive assign block book buy cancel capture change charge
    checkout clear close create deactivate delete deny deploy deposit disable dispatch downgrade edit enable enroll
    exchange execute extend forward freeze grant initiate insert invite issue lock make mark merge modify move notify
    open patch pause pay place post process publish purchase put reactivate rebook reboot redeem refuel refund register
    reject remove rename renew reopen replace reply reschedule reserve reset restart restore resume return revoke save
    schedule sell send set ship start stop submit subscribe suspend switch terminate toggle transfer trigger unblock
    unfreeze unlock unsubscribe update upgrade upload upsert void waive withdraw write"""
)
#: After one of these, a word such as "refund" in `refund_status` is a noun.
_REPORTS = _words("status details info history policy eligibility options lookup search summary list")
_NOTES = _words("think thought reflect reason note scratchpad plan")
_ARTICLES = _words("article articles doc docs documentation kb knowledge faq faqs help policy policies wiki web manual")
_WORDING = _words("reason note notes summary comment message description explanation body subject thought memo")
_ID_ENDINGS = _words("id ids number code ref reference sku uuid key")
_CONTACTS = _words("email username phone")
_NO_NOUNS = _READING | _ID_ENDINGS | _REPORTS | _words("all by to my for of")


class KindProposal(NamedTuple):
    kind: ToolKind
    #: The evidence, as the end of "Because ...".
    why: str


@lru_cache(maxsize=4096)
def name_words(name: str) -> tuple[str, ...]:
    """`crm.getOrderID` as get, order, id."""
    own = re.split(r"\.|__", name)[-1]
    return tuple(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_A-Za-z]+", own))


def names_a_thing(argument: str) -> bool:
    """Whether an argument says which order, account or booking is meant."""
    words = name_words(argument)
    return bool(words) and words[-1] in _ID_ENDINGS | _CONTACTS


def nouns_of(name: str) -> set[str]:
    """What a tool or an argument is about: `get_order_details` and `order_ids` are both about an order."""
    words = name_words(name)
    if len(words) > 1 and words[0] in _WRITING and not names_a_thing(name):
        words = words[1:]
    return {word.removesuffix("s") for word in words if word not in _NO_NOUNS}


def argument_names(tool: ToolSpec) -> list[str]:
    properties = tool.schema.get("properties")
    return list(properties) if isinstance(properties, dict) else []


def hands_over(name: str) -> bool:
    words = set(name_words(name))
    return bool(words & _HANDING_OVER) or {"transfer", "agent"} <= words or {"hand", "off"} <= words


def is_prose(value: Json) -> bool:
    """The agent's own wording, which is never the same twice."""
    return isinstance(value, str) and len(re.findall(r"[^\W\d_]{2,}(?= |$)", value)) > 4


def is_wording(tool: ToolSpec | None, argument: str, value: Json) -> bool:
    """Whether an argument is a note or a reason in the agent's own words, rather than a choice that it made."""
    schema = at_path(tool.schema, f"properties.{argument}") if tool else None
    if not isinstance(value, str) or (isinstance(schema, dict) and "enum" in schema):
        return False
    words = set(name_words(argument))
    if names_a_thing(argument) or any(word.startswith(("address", "street", "name")) for word in words):
        return False
    return bool(words & _WORDING) or is_prose(value)


def _verb(words: Sequence[str]) -> str:
    """The first word that is a known verb, since a name may start with its server's: `stripe_create_refund`."""
    verb = next((word for word in words if word in _READING or word in _WRITING), "")
    if verb in _WRITING and words[-1] in _REPORTS and len(words) == 2 and verb not in ("set", "update", "change"):
        return words[-1]
    return verb


def propose_kind(tool: ToolSpec, calls: Sequence[Call] = (), *, changed_a_record: bool = False) -> KindProposal:
    """`calls` are this tool's successful ones. What a person or the catalogue's file has said stands."""
    if tool.writes:
        return KindProposal("writes", "the catalogue says so")
    if tool.free_text is not None:
        return KindProposal("free_text" if tool.free_text else "looks_up", "the catalogue says so")
    words = name_words(tool.name)
    if tool.writes is None:
        verb, described = _verb(words), tool.description.lower().partition(" ")[0].removesuffix("s")
        if verb in _WRITING or (not verb and hands_over(tool.name)):
            return KindProposal("writes", f"its name says “{verb or 'hand over'}”")
        if not verb and described in _WRITING - {"return"}:
            return KindProposal("writes", f"its description starts with “{described}”")
        if not verb and changed_a_record:
            return KindProposal("writes", "a record read differently after it was called")
    arguments = argument_names(tool)
    if not any(map(names_a_thing, arguments)):
        if words and words[0] in _NOTES:
            return KindProposal("free_text", "it is named like a note")
        if arguments and _ARTICLES & set(words) and {"search", "query", "ask", "find"} & {*words, *arguments}:
            return KindProposal("free_text", "it searches articles")
        worded = [call for call in calls if any(map(is_prose, leaves(call.args)))]
        if len(worded) == len(calls) and _same_answer(worded):
            return KindProposal("free_text", "it answered the same, whatever words it was given")
    if tool.writes is False:
        return KindProposal("looks_up", "the catalogue says that it only reads")
    return KindProposal("looks_up", "nothing shows that it changes anything")


def _same_answer(calls: Sequence[Call]) -> bool:
    """To three or more different calls."""
    if not all(same(call.result, calls[0].result) for call in calls):
        return False
    return len({digest(call.args) for call in calls}) >= 3


def kind_of(name: str, catalogue: Catalogue) -> ToolKind:
    return propose_kind(catalogue.get(name) or ToolSpec(name)).kind


def _successes(sessions: Iterable[Transcript]) -> dict[str, list[Call]]:
    by_tool = defaultdict(list)
    for session in sessions:
        for call in session.calls:
            if call.failed is False:
                by_tool[call.tool].append(call)
    return by_tool


def _changed_records(sessions: Iterable[Transcript]) -> set[str]:
    """Tools that alone came between two different answers to one call."""
    found = set()
    for session in sessions:
        calls = [call for call in session.calls if call.failed is False]
        for before, between, after in zip(calls, calls[1:], calls[2:], strict=False):
            asked_again = before.tool == after.tool != between.tool and same(before.args, after.args)
            if asked_again and not same(before.result, after.result):
                found.add(between.tool)
    return found


def known_tools(catalogue: Catalogue, sessions: Sequence[Transcript]) -> dict[str, tuple[ToolSpec, KindProposal]]:
    """The catalogue's tools and any other that these sessions called, each with its likeliest kind."""
    calls, changers = _successes(sessions), _changed_records(sessions)
    learnt = learn_tools(call for same_tool in calls.values() for call in same_tool)
    known = {}
    for name, tool in {**learnt, **catalogue}.items():
        if name in learnt and not argument_names(tool):
            tool = replace(tool, schema=learnt[name].schema)
        known[name] = tool, propose_kind(tool, calls.get(name, ()), changed_a_record=name in changers)
    return known


def with_kinds(catalogue: Catalogue, sessions: Sequence[Transcript]) -> Catalogue:
    """`known_tools` as a catalogue, in which every kind is settled."""
    return {
        name: replace(tool, writes=proposal.kind == "writes", free_text=proposal.kind == "free_text")
        for name, (tool, proposal) in known_tools(catalogue, sessions).items()
    }


def constant_answers(catalogue: Catalogue, sessions: Sequence[Transcript]) -> dict[str, Json]:
    """What a write or a note answers, where that was the same for every call and so is about nobody."""
    answers = {}
    for name, calls in _successes(sessions).items():
        is_impersonal = not re.search(r"[\d@]", str(calls[0].result))
        if kind_of(name, catalogue) != "looks_up" and _same_answer(calls) and is_impersonal:
            answers[name] = calls[0].result
    return answers
