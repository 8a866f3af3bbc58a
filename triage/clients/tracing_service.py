"""What pulling asks of Langfuse and LangSmith alike: what has changed, and then each such conversation, whole.

Fetching it whole each time means that no part has to wait here unredacted, and that a later turn or score reaches the
session that it belongs to.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar, NamedTuple

from triage.clients.web_api import ApiFailed, ReplyTooLarge, WebApi
from triage.core.batches import batched
from triage.core.connections.pulls import PullSettings, Watched
from triage.core.connections.trial_ids import holds_a_trial_id
from triage.core.values import Json, JsonObject, as_text, at_path
from triage.formats.files.fields import objects

#: How many ids one request names.
IDS_AT_ONCE = 40
#: A conversation with more is an id that many conversations share, and would not fit in memory.
MOST_TRACES = 500

_TRIES = 5
#: A longer wait ends the pull, and is left to its schedule.
_LONGEST_WAIT = 70


class Trace(NamedTuple):
    id: str
    #: Its session or thread, or "" if it has none.
    conversation: str
    #: In nanoseconds since 1970.
    start: int


class Page(NamedTuple):
    items: list[JsonObject]
    cursor: str | None


@dataclass
class Changes:
    """One page of what has changed, by id."""

    cursor: str | None
    traces: set[str] = field(default_factory=set)
    conversations: set[str] = field(default_factory=set)


class Conversation(NamedTuple):
    #: One of its traces, by which a person can find it.
    trace_id: str
    #: None if it has too many traces.
    records: list[JsonObject] | None


class TracingService(ABC):
    """One is made for each pull."""

    #: Where a page has its items, and the next page's cursor.
    items_key: str
    cursor_path: str
    #: What to check when the service answers with each of these statuses.
    advice: ClassVar[dict[int, str]]

    def __init__(self, api: WebApi, settings: PullSettings, pause: Callable[[float], None]) -> None:
        self.api, self.settings, self._pause = api, settings, pause
        #: What has been fetched. Later pages name much of it again, and the services allow few requests a minute.
        self._seen_traces: set[str] = set()
        self._seen_conversations: set[str] = {""}

    @abstractmethod
    def changes(self, watched: Watched, start: datetime, end: datetime, cursor: str | None) -> Changes: ...

    @abstractmethod
    def _traces_with_ids(self, ids: list[str]) -> Iterable[Trace]:
        """Those that meet the filter."""

    @abstractmethod
    def _traces_in(self, conversations: list[str]) -> Iterable[Trace]:
        """Those that meet the filter."""

    @abstractmethod
    def _records(self, traces: list[Trace]) -> Iterable[tuple[str, JsonObject]]:
        """All that the service has on these traces, each record with its trace's id."""

    def conversations(self, changes: Changes) -> Iterator[Conversation]:
        """Each conversation that changed, unless this pull has given it already."""
        found: dict[str, Trace] = {}
        for ids in batched(sorted(changes.traces - self._seen_traces), IDS_AT_ONCE):
            for trace in self._traces_with_ids(ids):
                _note(found, trace)
        named = changes.conversations | {trace.conversation for trace in found.values()}
        for ids in batched(sorted(named - self._seen_conversations), IDS_AT_ONCE):
            while too_long := self._list_into(found, ids):
                yield Conversation(too_long.id, None)
                self._seen_conversations.add(too_long.conversation)
                ids.remove(too_long.conversation)

        waiting: list[list[Trace]] = []
        for traces in _grouped(filter(_is_production, found.values())):
            if traces[0].conversation and traces[0].conversation in self._seen_conversations:
                continue
            if sum(map(len, waiting)) + len(traces) > IDS_AT_ONCE:
                yield from self._fetched(waiting)
                waiting = []
            waiting.append(traces)
        yield from self._fetched(waiting)
        self._seen_traces |= changes.traces | found.keys()
        self._seen_conversations |= named

    def _list_into(self, found: dict[str, Trace], conversations: list[str]) -> Trace | None:
        """Stops at the first trace that is one too many, and gives it: listing the rest could take hours."""
        if not conversations:
            return None
        listed: dict[str, set[str]] = defaultdict(set)
        for trace in self._traces_in(conversations):
            if trace.conversation not in conversations:
                continue
            _note(found, trace)
            listed[trace.conversation].add(trace.id)
            if len(listed[trace.conversation]) > MOST_TRACES:
                return trace
        return None

    def _fetched(self, conversations: list[list[Trace]]) -> list[Conversation]:
        traces: list[Trace] = []
        for conversation in conversations:
            traces += conversation
        by_trace: dict[str, list[JsonObject]] = {}
        for some in batched(traces, IDS_AT_ONCE):
            for trace_id, record in self._records(some):
                by_trace.setdefault(trace_id, []).append(record)
        fetched = []
        for conversation in conversations:
            records: list[JsonObject] = []
            for trace in conversation:
                records += by_trace.get(trace.id, [])
            fetched.append(Conversation(conversation[0].id, records))
        return fetched

    def _all(self, ask: Callable[[str | None, int], Json], size: int) -> Iterator[JsonObject]:
        """Every item of a listing. `ask` takes a cursor and a page's size. An empty page need not be the last."""
        cursor = None
        while True:
            try:
                page = self._page(ask(cursor, size), cursor)
            except ReplyTooLarge:
                if size == 1:
                    raise
                size = max(1, size // 10)
                continue
            yield from page.items
            if not page.cursor:
                return
            cursor = page.cursor

    def _page(self, reply: Json, asked_with: str | None) -> Page:
        """A reply of another shape must not pass for an empty page, or the pull would move on past what it missed."""
        items, cursor = at_path(reply, self.items_key), at_path(reply, self.cursor_path)
        if not isinstance(reply, dict) or self.items_key not in reply or not isinstance(items, list | None):
            raise self._not_its_api()
        if not isinstance(cursor, str) or not cursor:
            return Page(objects(items), None)
        if cursor == asked_with:
            raise ApiFailed(f"{self.api.who} gave the same page again, so its listing has no end.")
        return Page(objects(items), cursor)

    def _not_its_api(self) -> ApiFailed:
        return ApiFailed(f"The reply is not what {self.api.who}'s API gives. Check the address.", 200)

    def _call(self, method: str, path: str, query: JsonObject | None = None, body: Json = None) -> Json:
        """Every call only reads, so any may be made again."""
        attempt = 1
        while True:
            self._pause(0)
            try:
                return self.api.call(method, path, query, body)
            except ApiFailed as failure:
                # Both count their limits by the minute or less, so waits that add up to a minute outlast one.
                usual = 2.0 ** (attempt + 1) if failure.answered == 429 else 2.0 ** (attempt - 2)
                wait = usual if failure.wait is None else failure.wait
                if not failure.may_pass or attempt == _TRIES or wait > _LONGEST_WAIT:
                    raise
            self._pause(wait)
            attempt += 1

    def explain(self, failure: ApiFailed) -> str:
        return f"{self.advice.get(failure.answered, '')} {failure}".strip()


def _note(found: dict[str, Trace], trace: Trace) -> None:
    """A trace may be listed once for each of its spans, of which only some name the conversation."""
    known = found.get(trace.id, trace)
    found[trace.id] = Trace(trace.id, known.conversation or trace.conversation, min(known.start, trace.start))


def _is_production(trace: Trace) -> bool:
    """An agent logs Golden's trials as it does any conversation."""
    return not (holds_a_trial_id(trace.id) or holds_a_trial_id(trace.conversation))


def _grouped(traces: Iterable[Trace]) -> list[list[Trace]]:
    """The traces of each conversation, oldest first. A trace that is in none stands alone."""
    groups: dict[str, list[Trace]] = {}
    for trace in sorted(traces, key=lambda trace: trace.start):
        groups.setdefault(trace.conversation or trace.id, []).append(trace)
    return list(groups.values())


def id_in(record: JsonObject, key: str) -> str:
    return as_text(record.get(key) or "")
