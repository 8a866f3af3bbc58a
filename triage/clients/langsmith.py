"""LangSmith's API: runs and threads in its second version, and projects and feedback in its first."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from typing import ClassVar

from triage.clients.tracing_service import Changes, Trace, TracingService, id_in
from triage.clients.web_api import ApiFailed, WebApi
from triage.core.connections.pulls import PullSettings, Watched
from triage.core.values import Json, JsonObject
from triage.formats.files.fields import object_of, objects
from triage.formats.files.times import from_nanos, nanos_of

_OUTLINE = ["ID", "TRACE_ID", "THREAD_ID", "START_TIME"]
_CONTENT = [
    *_OUTLINE,
    *("NAME", "RUN_TYPE", "STATUS", "END_TIME", "ERROR", "EXTRA", "METADATA", "INPUTS", "OUTPUTS"),
    *("PARENT_RUN_IDS", "DOTTED_ORDER", "TOTAL_TOKENS", "TOTAL_COST", "FEEDBACK_STATS"),
]
_CHANGES_A_PAGE, _OUTLINES_A_PAGE, _CONTENTS_A_PAGE, _THREADS_A_PAGE = 100, 1000, 200, 100
#: A query must say how far back it looks, and may span 401 days.
_FURTHEST_BACK = timedelta(days=400)
#: A child run on another machine may seem to start before its root.
_CLOCK_SKEW = timedelta(hours=1)


def langsmith_api(url: str, settings: PullSettings, key: str) -> WebApi:
    workspace = {"X-Tenant-Id": settings.workspace} if settings.workspace else {}
    return WebApi("LangSmith", re.sub(r"(/api(/v[12])?)?/*$", "", url, count=1), {"X-API-Key": key}, workspace)


class LangSmith(TracingService):
    items_key, cursor_path = "items", "next_cursor"
    advice: ClassVar = {
        400: "Check the filter.",
        401: "The key was not accepted. Check it, and that the address is that of your region's API.",
        403: "The key may not read this. Check it and the region. A key for several workspaces needs one's id.",
        404: "Check the address. A LangSmith that you host must be version 0.16 or later.",
    }

    @cached_property
    def _project_id(self) -> str:
        name = self.settings.project
        for project in self._list("/api/v1/sessions", {"name": name, "limit": 1}):
            if project.get("name") == name:
                return id_in(project, "id")
        raise ApiFailed(f'LangSmith has no tracing project "{name}" that this key can see.', 200)

    def changes(self, watched: Watched, start: datetime, end: datetime, cursor: str | None) -> Changes:
        if watched == "scores":
            return self._with_feedback(start, end, int(cursor or 0))
        query = self._roots() | {"min_start_time": start.isoformat(), "max_start_time": end.isoformat()}
        page = self._page(self._query(query, cursor, _CHANGES_A_PAGE), cursor)
        changes = Changes(page.cursor)
        for trace in map(_trace, page.items):
            if trace.conversation:
                changes.conversations.add(trace.conversation)
            else:
                changes.traces.add(trace.id)
        return changes

    def _with_feedback(self, start: datetime, end: datetime, offset: int) -> Changes:
        query = {"session": self._project_id, "min_created_at": start.isoformat(), "max_created_at": end.isoformat()}
        listed = self._list("/api/v1/feedback", query | {"offset": offset, "limit": _CHANGES_A_PAGE})
        changes = Changes(str(offset + len(listed)) if len(listed) >= _CHANGES_A_PAGE else None)
        for feedback in listed:
            if trace_id := id_in(feedback, "trace_id") or id_in(feedback, "run_id"):
                changes.traces.add(trace_id)
            elif thread_id := id_in(feedback, "feedback_thread_id"):
                changes.conversations.add(thread_id)
        return changes

    def _traces_with_ids(self, ids: list[str]) -> Iterator[Trace]:
        """A trace has the id of its root run."""
        return self._traces({"ids": ids})

    def _traces_in(self, conversations: list[str]) -> Iterator[Trace]:
        return self._traces({"filter": _any_of("thread_id", conversations)})

    def _traces(self, condition: JsonObject) -> Iterator[Trace]:
        since = datetime.now(UTC) - _FURTHEST_BACK
        query = self._roots() | condition | {"min_start_time": since.isoformat()}
        return map(_trace, self._runs(query, _OUTLINES_A_PAGE))

    def _records(self, traces: list[Trace]) -> Iterator[tuple[str, JsonObject]]:
        since = from_nanos(min(trace.start for trace in traces)) - _CLOCK_SKEW
        roots = _any_of("id", [trace.id for trace in traces])
        query = {"trace_filter": roots, "min_start_time": since.isoformat(), "selects": _CONTENT}
        for run in self._runs(query, _CONTENTS_A_PAGE):
            yield id_in(run, "trace_id"), run
        yield from self._thread_feedback(traces, since)

    def _thread_feedback(self, traces: list[Trace], since: datetime) -> Iterator[tuple[str, JsonObject]]:
        """Feedback on a whole thread is on none of its runs. It is given as an empty run in the newest trace."""
        newest = {trace.conversation: trace.id for trace in traces if trace.conversation}
        if not newest:
            return
        query = {"project_id": self._project_id, "min_start_time": since.isoformat()}
        query["filter"] = _any_of("thread_id", list(newest))
        for thread in self._all(partial(self._post, "/api/v2/threads/query", query), _THREADS_A_PAGE):
            stats = object_of(thread.get("feedback_stats"))
            own = {key: one for key, one in stats.items() if object_of(one).get("contains_thread_feedback")}
            trace_id = newest.get(id_in(thread, "thread_id"))
            if own and trace_id:
                run = {"id": f"{trace_id}-thread", "trace_id": trace_id, "parent_run_ids": [trace_id]}
                yield trace_id, run | {"feedback_stats": own}

    def _roots(self) -> JsonObject:
        """The team's filter has a field to itself, so that no text is joined to it."""
        query: JsonObject = {"is_root": True, "selects": _OUTLINE}
        if self.settings.filter:
            query["trace_filter"] = self.settings.filter
        return query

    def _runs(self, query: JsonObject, size: int) -> Iterator[JsonObject]:
        return self._all(partial(self._query, query), size)

    def _query(self, query: JsonObject, cursor: str | None, size: int) -> Json:
        return self._post("/api/v2/runs/query", query | {"project_ids": [self._project_id]}, cursor, size)

    def _post(self, path: str, query: JsonObject, cursor: str | None, size: int) -> Json:
        body = query | {"page_size": size}
        if cursor:
            body["cursor"] = cursor
        return self._call("POST", path, body=body)

    def _list(self, path: str, query: JsonObject) -> list[JsonObject]:
        if not isinstance(reply := self._call("GET", path, query), list):
            raise self._not_its_api()
        return objects(reply)


def _trace(root: JsonObject) -> Trace:
    return Trace(id_in(root, "trace_id"), id_in(root, "thread_id"), nanos_of(root.get("start_time"), "start_time"))


def _any_of(name: str, values: list[str]) -> str:
    conditions = [f"eq({name}, {json.dumps(value)})" for value in values]
    return conditions[0] if len(conditions) == 1 else f"or({', '.join(conditions)})"
