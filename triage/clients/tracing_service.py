"""What pulling asks of Langfuse and LangSmith alike: what has changed, and then each such conversation, whole.

Fetching it whole each time means that no part has to wait here unredacted, and that a later turn or score reaches the
session that it belongs to.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from triage.clients.web_api import ApiFailed, ReplyTooLarge, WebApi
from triage.core.batches import batched
from triage.core.connections.pulls import PullSettings, Watched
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


class TracingService(ABC):
    #: Where a page has its items, and the next page's cursor.
    items_key: str
    cursor_path: str
    #: What to check when the service answers with each of these statuses.
    advice: dict[int, str]

    def __init__(self, api: WebApi, settings: PullSettings, pause: Callable[[float], None]) -> None:
        self.api, self.settings, self._pause = api, settings, pause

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

    def conversations(self, changes: Changes) -> Iterator[list[JsonObject] | None]:
        """The records of each conversation that changed, or None for one with too many traces."""
        waiting: list[list[Trace]] = []
        for traces in self._whole(changes):
            if len(traces) > MOST_TRACES:
                yield None
                continue
            if sum(map(len, waiting)) + len(traces) > IDS_AT_ONCE:
                yield from self._fetched(waiting)
                waiting = []
            waiting.append(traces)
        yield from self._fetched(waiting)

    def _whole(self, changes: Changes) -> list[list[Trace]]:
        """The traces of each conversation, oldest first. A trace that is in none stands alone."""
        found: dict[str, Trace] = {}
        for ids in batched(sorted(changes.traces), IDS_AT_ONCE):
            _note(found, self._traces_with_ids(ids))
        named = changes.conversations | {trace.conversation for trace in found.values()}
        for ids in batched(sorted(named - {""}), IDS_AT_ONCE):
            _note(found, self._traces_in(ids))
        groups: dict[str, list[Trace]] = {}
        for trace in sorted(found.values(), key=lambda trace: trace.start):
            groups.setdefault(trace.conversation or trace.id, []).append(trace)
        return list(groups.values())

    def _fetched(self, conversations: list[list[Trace]]) -> list[list[JsonObject]]:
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
            fetched.append(records)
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


def _note(found: dict[str, Trace], traces: Iterable[Trace]) -> None:
    """A trace may be listed once for each of its spans, of which only some name the conversation."""
    for trace in traces:
        known = found.get(trace.id, trace)
        found[trace.id] = Trace(trace.id, known.conversation or trace.conversation, min(known.start, trace.start))


def id_in(record: JsonObject, key: str) -> str:
    return as_text(record.get(key) or "")
