"""Langfuse's public API: observations in its second version, and scores in its third."""

import base64
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import ClassVar

from triage.clients.tracing_service import Changes, Trace, TracingService, id_in
from triage.clients.web_api import WebApi
from triage.core.connections.pulls import PullSettings, Watched
from triage.core.values import Json, JsonObject, dumps
from triage.formats.files.fields import object_of
from triage.formats.files.times import nanos_of

_OBSERVATIONS, _SCORES = "/api/public/v2/observations", "/api/public/v3/scores"
_OUTLINE, _CONTENT = "core,basic", "core,basic,io,metadata,model,usage,trace_context"
#: The largest pages that it allows, and a smaller one for observations with their content.
_OUTLINES_A_PAGE, _SCORES_A_PAGE, _CONTENTS_A_PAGE = 1000, 100, 200
#: Langfuse traces its own evaluators and experiments into the same project. They are no user's conversation.
_OWN_ENVIRONMENTS = ["langfuse-llm-as-a-judge", "langfuse-code-eval", "langfuse-prompt-experiment", "sdk-experiment"]


def langfuse_api(url: str, settings: PullSettings, key: str) -> WebApi:
    credentials = base64.b64encode(f"{settings.public_key}:{key}".encode()).decode()
    return WebApi("Langfuse", url.rstrip("/").removesuffix("/api/public"), {"Authorization": f"Basic {credentials}"})


class Langfuse(TracingService):
    items_key, cursor_path = "data", "meta.cursor"
    advice: ClassVar = {
        401: "The keys were not accepted. Check both, and that the address is that of your project's region.",
        403: "These keys may not read traces. Use a project's keys, not an organisation's.",
        404: "Check the address. A Langfuse that you host must be version 4 or later.",
    }

    def changes(self, watched: Watched, start: datetime, end: datetime, cursor: str | None) -> Changes:
        if watched == "scores":
            return self._scored(start, end, cursor)
        query = {"fromStartTime": _time(start), "toStartTime": _time(end), "fields": "core", "filter": self._filter()}
        reply = self._call("GET", _OBSERVATIONS, query | {"limit": _OUTLINES_A_PAGE, "cursor": cursor})
        page = self._page(reply, cursor)
        return Changes(page.cursor, {id_in(observation, "traceId") for observation in page.items} - {""})

    def _scored(self, start: datetime, end: datetime, cursor: str | None) -> Changes:
        query = {"fromTimestamp": _time(start), "toTimestamp": _time(end), "fields": "subject"}
        page = self._page(self._call("GET", _SCORES, query | {"limit": _SCORES_A_PAGE, "cursor": cursor}), cursor)
        changes = Changes(page.cursor)
        for score in page.items:
            trace_id, session_id = _subject_of(score)
            if trace_id:
                changes.traces.add(trace_id)
            elif session_id:
                changes.conversations.add(session_id)
        return changes

    def _traces_with_ids(self, ids: list[str]) -> Iterator[Trace]:
        return self._traces(self._filter(_any_of("traceId", ids)))

    def _traces_in(self, conversations: list[str]) -> Iterator[Trace]:
        return self._traces(self._filter(_any_of("sessionId", conversations)))

    def _traces(self, conditions: str) -> Iterator[Trace]:
        for one in self._listed(_OBSERVATIONS, _OUTLINES_A_PAGE, fields=_OUTLINE, filter=conditions):
            yield Trace(id_in(one, "traceId"), id_in(one, "sessionId"), nanos_of(one.get("startTime"), "startTime"))

    def _records(self, traces: list[Trace]) -> Iterator[tuple[str, JsonObject]]:
        ids = [trace.id for trace in traces]
        conditions = dumps([_any_of("traceId", ids)])
        # OpenTelemetry's own attributes are kept in the metadata, whose values are cut unless asked for by name.
        query = {"fields": _CONTENT, "expandMetadata": "attributes", "filter": conditions}
        for observation in self._listed(_OBSERVATIONS, _CONTENTS_A_PAGE, **query):
            yield id_in(observation, "traceId"), observation

        newest = {trace.conversation: trace.id for trace in traces if trace.conversation}
        for name, subjects in (("traceId", ids), ("sessionId", list(newest))):
            if not subjects:
                continue
            for score in self._listed(_SCORES, _SCORES_A_PAGE, fields="details,subject", **{name: ",".join(subjects)}):
                trace_id, session_id = _subject_of(score)
                trace_id = trace_id or newest.get(session_id, "")
                yield trace_id, score | {"traceId": trace_id}

    def _filter(self, *conditions: JsonObject) -> str:
        chosen = list(conditions)
        if self.settings.environments:
            chosen.append(_any_of("environment", self.settings.environments))
        else:
            chosen.append(_any_of("environment", _OWN_ENVIRONMENTS) | {"operator": "none of"})
        if self.settings.trace_names:
            chosen.append(_any_of("traceName", self.settings.trace_names))
        if self.settings.tags:
            chosen.append(_any_of("tags", self.settings.tags, "arrayOptions"))
        return dumps(chosen)

    def _listed(self, path: str, size: int, /, **query: Json) -> Iterator[JsonObject]:
        return self._all(lambda at, limit: self._call("GET", path, query | {"limit": limit, "cursor": at}), size)


def _any_of(column: str, values: list[str], kind: str = "stringOptions") -> JsonObject:
    return {"type": kind, "column": column, "operator": "any of", "value": values}


def _subject_of(score: JsonObject) -> tuple[str, str]:
    """The id of its trace, or else of its session. An experiment's score has neither."""
    subject = object_of(score.get("subject"))
    if subject.get("kind") == "session":
        return "", id_in(subject, "id")
    return id_in(subject, "id" if subject.get("kind") == "trace" else "traceId"), ""


def _time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")
