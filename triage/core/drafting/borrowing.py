"""Answers from other sessions, for look-ups that an agent on another path would make.

Only the very same call is borrowed, only for things that the card mentions, and only as it was before any write.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from triage.core.cases.catalogue import Catalogue
from triage.core.cases.fixtures import Fixture, one_or_more
from triage.core.cases.patterns import Pattern
from triage.core.cases.samples import sample_call
from triage.core.cases.tool_kinds import kind_of, names_a_thing, nouns_of
from triage.core.drafting.changed_records import ids_given, writes_that_change
from triage.core.drafting.recorded_fixtures import call_identity
from triage.core.session import SessionData
from triage.core.text import Edges, found
from triage.core.transcript import Call, Transcript
from triage.core.values import Json, as_number, as_text, leaves, same

MAX_BORROWED = 60
#: A booking names its customer, whose record names their other bookings, which name their flights.
_STEPS_AWAY = 3
#: A number shorter than this may be a count or a price, so it mentions a thing only under that thing's name.
_SHORTEST_BARE_ID = 4


class Mentions:
    """What a conversation and its results speak of."""

    def __init__(self, conversation: Transcript) -> None:
        self._said = "\n".join(message.text for message in conversation.messages if message.role != "system")
        self._in_words: dict[str, bool] = {}
        self._labels: dict[str, set[str]] = defaultdict(set)
        for call in conversation.calls:
            self.add(call)

    def add(self, call: Call) -> None:
        self._note(call.args, call.tool)
        self._note(call.result, call.tool)

    def _note(self, value: Json, label: str) -> None:
        if isinstance(value, dict):
            for key, item in value.items():
                self._note(key, label)
                self._note(item, key if nouns_of(key) else label)
        elif isinstance(value, list):
            for item in value:
                self._note(item, label)
        else:
            self._labels[as_text(value)].add(label)

    def holds(self, value: Json, nouns: set[str]) -> bool:
        text = as_text(value)
        labels = self._labels.get(text, ())
        if as_number(value) is None:
            if not labels and text not in self._in_words:
                self._in_words[text] = found(text, self._said, Edges.WHOLE_WORDS)
            return bool(labels) or self._in_words[text]
        if any(nouns & nouns_of(label) for label in labels):
            return True
        # "Order 7" and "#7" mention an order; "7 days" and "$1200" do not.
        is_named = any(found(f"{noun} {text}", self._said) for noun in nouns) or found(f"#{text}", self._said)
        is_long = len(text) >= _SHORTEST_BARE_ID and re.search(rf"(?<![\w$€£.,]){re.escape(text)}\b", self._said)
        return bool(is_named or is_long)

    def names_all_of(self, call: Call) -> bool:
        return all(self.holds(value, nouns_of(name) or nouns_of(call.tool)) for name, value in ids_given(call))


def _before_any_write(session: SessionData, tools: Catalogue) -> list[Call]:
    look_ups = []
    for call in session.transcript.calls:
        kind = kind_of(call.tool, tools)
        if kind == "writes" and not call.failed:
            break
        if kind == "looks_up" and call.failed is False and isinstance(call.args, dict):
            look_ups.append(call)
    return look_ups


def _is_about_the_same(look_ups: Sequence[Call], mentions: Mentions) -> bool:
    """Whether another session's first look-up by id, and most of the rest, are of things that the card mentions."""
    known = [mentions.names_all_of(call) for call in look_ups if ids_given(call)]
    return bool(known) and known[0] and 2 * sum(known) > len(known)


def _may_borrow(call: Call, mentions: Mentions, *, same_subject: bool) -> bool:
    if ids_given(call):
        return mentions.names_all_of(call)
    # With no id, the answer may depend on who is asking, as that of `get_cart` does.
    values = list(leaves(call.args))
    return same_subject and (not values or any(mentions.holds(value, set()) for value in values))


def borrowed_fixtures(
    mentions: Mentions, given: Sequence[Call], own: Sequence[Fixture], others: Iterable[SessionData], tools: Catalogue
) -> list[Fixture]:
    """`given` are the calls before the cut, and `own` the fixtures that the session itself gave."""
    lenders = {other.id: _before_any_write(other, tools) for other in others}
    answers: dict[str, list[Call]] = defaultdict(list)
    for look_ups in lenders.values():
        for call in look_ups:
            answers[call_identity(call)].append(call)
    # Where sessions disagree the record has changed over time, and none of them can speak for this one.
    agreed = {key for key, calls in answers.items() if all(same(call.result, calls[0].result) for call in calls)}
    agreed -= {call_identity(Call(one.tool, one.args)) for one in own if not one.after}
    written = [call for call in given if not call.failed and kind_of(call.tool, tools) == "writes"]

    fixtures: list[Fixture] = []
    for _ in range(_STEPS_AWAY):
        taken = []
        for lender, look_ups in lenders.items():
            same_subject = _is_about_the_same(look_ups, mentions)
            for call in look_ups:
                if call_identity(call) not in agreed or not _may_borrow(call, mentions, same_subject=same_subject):
                    continue
                agreed.remove(call_identity(call))
                until = writes_that_change(call, tools)
                if not any(pattern.bans(write) for pattern in until for write in written):
                    taken.append(call)
                    fixtures.append(borrowed_fixture(call, lender, tools))
        if not taken:
            break
        for call in taken:
            mentions.add(call)
    return fixtures[:MAX_BORROWED]


def borrowed_fixture(call: Call, session_id: str, tools: Catalogue) -> Fixture:
    """Answers that very call, until a write changes what it is about."""
    until = one_or_more(writes_that_change(call, tools))
    return Fixture(tool=call.tool, args=call.args, result=call.result, until=until, origin=f"session {session_id}")


def ids_never_asked_for(
    session: SessionData, wanted: Sequence[Pattern], others: Sequence[SessionData]
) -> list[tuple[str, Json]]:
    """The subjects of the right calls, where the agent never found out whom it was talking to.

    A right agent would have asked, and the user would have known. Only an id that production has seen counts,
    so that a slip of the keyboard stays a hole in the proof.
    """
    if any(call.failed is False and ids_given(call) for call in session.transcript.calls):
        return []
    calls = [call for other in others for call in other.transcript.calls if call.failed is False]
    real = [value for call in calls for _, value in ids_given(call)]
    mentions, found_ids = Mentions(session.transcript), {}
    for pattern in wanted:
        for name, value in ids_given(sample_call(pattern))[:1]:
            if value in real and not mentions.holds(value, nouns_of(name)):
                found_ids[name] = value
    return list(found_ids.items())


def ids_mentioned(conversation: Transcript, most: int) -> list[str]:
    """What to find other sessions by: the ids that were looked up, then those that the user or a result gave."""
    ids = [as_text(value) for call in conversation.calls for _, value in ids_given(call)]
    for message in conversation.messages:
        if message.role == "user":
            ids += re.findall(r"(?=[\w-]*\d)\w[\w-]{3,}", message.text)
    for call in conversation.calls:
        for name, value in call.result.items() if isinstance(call.result, dict) else ():
            if names_a_thing(name) and isinstance(value, str | int):
                ids.append(as_text(value))
    return list(dict.fromkeys(ids))[:most]
