"""Stand-ins for Langfuse and LangSmith, after their Python packages' types. Each refuses what it does not know."""

import base64
import json
import re
import uuid
from datetime import UTC, datetime, timedelta

from langsmith.types.run import Run
from langsmith.types.run_query_v2_params import RunQueryV2Params
from langsmith.types.run_select_field import RunSelectField
from langsmith.types.thread import Thread
from langsmith.types.thread_query_params import ThreadQueryParams

KEY = "sk-test-5f2c9d81aa"
_time = datetime.fromisoformat


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


class _Service:
    def __init__(self):
        self.spans, self.scores, self.asked, self.page_size = [], [], [], 3
        #: Given each request, it may answer in the service's place.
        self.trouble = lambda asked: None

    def __call__(self, asked):
        self.asked.append(asked)
        if not self.is_allowed(asked.headers):
            return 401, {
                "message": f"Invalid credentials: {asked.headers['Authorization'] or asked.headers['X-API-Key']}"
            }
        return self.trouble(asked) or self.answer(asked)

    def page(self, items, cursor, size):
        """Newest first, and shorter than was asked for, as both may be."""
        start = int(base64.b64decode(cursor or "MA=="))
        end = start + min(int(size), self.page_size)
        return items[::-1][start:end], base64.b64encode(str(end).encode()).decode() if end < len(items) else None

    def turn(self, conversation, question, answer, at, *, live=True, looks_up=None):
        """A trace: an agent's span around a tool's, if it `looks_up` something, and a model's. Gives its id."""
        trace, asked = str(uuid.uuid4()), [{"role": "user", "content": question}]
        replied = {"role": "assistant", "content": answer}
        steps = [("CHAIN", "agent", {"messages": asked}, {"messages": [*asked, replied]})]
        if looks_up:
            steps.append(("TOOL", "lookup", {"order_id": "7"}, looks_up))
        steps.append(("LLM", "chat", {"messages": asked}, replied))
        for number, step in enumerate(steps):
            start = at + timedelta(microseconds=number * 10)
            end = start + timedelta(microseconds=5 if number else 50)
            own_id = str(uuid.uuid4()) if number else trace
            self.spans.append(self.span(own_id, trace, conversation, live, start.isoformat(), end.isoformat(), *step))
        return trace


class Langfuse(_Service):
    name, trace_key, time_key = "langfuse", "traceId", "startTime"
    _GROUPS = {
        "core": ("id", "traceId", "startTime", "endTime", "projectId", "parentObservationId", "type"),
        "basic": ("name", "level", "statusMessage", "environment", "sessionId", "isRootObservation"),
        "io": ("input", "output"),
        "metadata": ("metadata",),
        "model": ("model",),
        "usage": ("usageDetails", "totalCost"),
        "trace_context": ("tags", "release", "traceName"),
    }

    def is_allowed(self, headers):
        return headers["Authorization"] == "Basic " + base64.b64encode(f"pk-lf-...:{KEY}".encode()).decode()

    def span(self, own_id, trace, conversation, live, start, end, kind, name, given, gave):
        return {
            "id": own_id,
            "traceId": trace,
            "startTime": start,
            "endTime": end,
            "projectId": "p1",
            "parentObservationId": None if own_id == trace else trace,
            "type": "GENERATION" if kind == "LLM" else kind,
            "name": name,
            "level": "DEFAULT",
            "environment": "production" if live else "staging",
            "sessionId": conversation if kind == "LLM" else None,  # as when it is set deep inside the trace
            "input": json.dumps(given),
            "output": json.dumps(gave),
            "traceName": "agent",
            "tags": ["support"],
        }

    def score(self, name, value, comment=None, *, trace=None, conversation=None, at=None):
        kind = {bool: "BOOLEAN", str: "CATEGORICAL"}.get(type(value), "NUMERIC")
        subject = {"kind": "trace", "id": trace} if trace else {"kind": "session", "id": conversation}
        times = dict.fromkeys(("timestamp", "createdAt", "updatedAt"), (at or ago()).isoformat())
        core = {"id": str(uuid.uuid4()), "projectId": "p1", "name": name, "source": "API", "environment": "default"}
        self.scores.append(core | times | {"dataType": kind, "value": value, "comment": comment, "subject": subject})

    def answer(self, asked):
        query = dict(asked.query)
        fields, cursor, limit = query.pop("fields").split(","), query.pop("cursor", None), int(query.pop("limit"))
        listing = {"/api/public/v2/observations": self.observations, "/api/public/v3/scores": self.listed_scores}
        if asked.path not in listing:
            return 404, b"<h1>Not found</h1>"
        data, cursor = self.page(listing[asked.path](query, fields, limit), cursor, limit)
        return 200, {"data": data, "meta": {"cursor": cursor} if cursor else {}}

    def observations(self, query, fields, limit):
        assert limit <= 1000 and query.keys() <= {"fromStartTime", "toStartTime", "filter", "expandMetadata"}
        found = _within(self.spans, "startTime", query.get("fromStartTime"), query.get("toStartTime"))
        for condition in json.loads(query.get("filter", "[]")):
            column, wanted = condition["column"], set(condition["value"])
            kind = "arrayOptions" if column == "tags" else "stringOptions"
            assert (condition["type"], bool(wanted)) == (kind, True)
            is_among = {"any of": True, "none of": False}[condition["operator"]]
            found = [
                one
                for one in found
                if wanted.isdisjoint(one[column] if column == "tags" else [one[column]]) != is_among
            ]
        return [{key: one.get(key) for group in fields for key in self._GROUPS[group]} for one in found]

    def listed_scores(self, query, fields, limit):
        assert limit <= 100 and query.keys() in ({"fromTimestamp", "toTimestamp"}, {"traceId"}, {"sessionId"})
        found = _within(self.scores, "timestamp", query.get("fromTimestamp"), query.get("toTimestamp"))
        for ids in filter(None, (query.get("traceId"), query.get("sessionId"))):
            found = [one for one in found if one["subject"]["id"] in ids.split(",")]
        hidden = {key for group, key in (("details", "comment"), ("subject", "subject")) if group not in fields}
        return [{key: value for key, value in one.items() if key not in hidden} for one in found]


class LangSmith(_Service):
    name, trace_key, time_key = "langsmith", "trace_id", "start_time"
    _PROJECT = str(uuid.UUID(int=7))

    def __init__(self):
        super().__init__()
        self.on_threads = {}

    def is_allowed(self, headers):
        return headers["X-API-Key"] == KEY

    def span(self, own_id, trace, conversation, live, start, end, kind, name, given, gave):
        run = {
            "id": own_id,
            "trace_id": trace,
            "thread_id": conversation,
            "metadata": {"thread_id": conversation} if conversation else {},
            "parent_run_ids": [] if own_id == trace else [trace],
            "start_time": start,
            "end_time": end,
            "run_type": kind,
            "name": name,
            "status": "SUCCESS",
            "inputs": given,
            "outputs": gave,
            "tags": ["production"] if live else [],
            "feedback_stats": {},
        }
        assert not Run.model_validate(run).model_extra
        return run

    def score(self, name, value, comment=None, *, trace=None, conversation=None, at=None):
        """Feedback on a thread is on none of its runs."""
        if trace:
            [by_key] = [one["feedback_stats"] for one in self.spans if one["id"] == trace]
        else:
            by_key = self.on_threads.setdefault(conversation, {})
        stats = by_key.setdefault(name, {"comments": [], "values": {}, "contains_thread_feedback": not trace})
        stats["comments"] += [comment] if comment else []
        if isinstance(value, str):
            stats["values"][value] = 1
        else:
            low, high = min(stats.get("min", value), value), max(stats.get("max", value), value)
            stats |= {"min": float(low), "max": float(high), "avg": (low + high) / 2}
        feedback = {"key": name, "run_id": trace, "trace_id": trace, "feedback_thread_id": conversation}
        self.scores.append(feedback | {"id": str(uuid.uuid4()), "created_at": (at or ago()).isoformat()})

    def answer(self, asked):
        query = asked.query
        if asked.path == "/api/v1/sessions":
            return 200, [{"id": self._PROJECT, "name": query["name"]}] if query["name"] == "support-agent" else []
        if asked.path == "/api/v1/feedback":
            assert query["session"] == self._PROJECT and int(query["limit"]) <= 100
            found = _within(self.scores, "created_at", query["min_created_at"], query["max_created_at"])
            return 200, found[int(query["offset"]) :][: int(query["limit"])]
        assert asked.method == "POST"
        return {"/api/v2/runs/query": self.runs, "/api/v2/threads/query": self.threads}[asked.path](asked.body)

    def threads(self, body):
        assert body.keys() <= ThreadQueryParams.__annotations__.keys() and body["project_id"] == self._PROJECT
        assert body["page_size"] <= 100
        runs = _within(self.spans, "start_time", body["min_start_time"], None)
        ids = dict.fromkeys(one["thread_id"] for one in runs if _meets(one, body["filter"]))
        found = [{"thread_id": one, "feedback_stats": self.on_threads.get(one, {})} for one in ids]
        assert not any(Thread.model_validate(one).model_extra for one in found)
        items, cursor = self.page(found, body.get("cursor"), body["page_size"])
        return 200, {"items": items, "next_cursor": cursor}

    def runs(self, body):
        assert body.keys() <= RunQueryV2Params.__annotations__.keys() and body["project_ids"] == [self._PROJECT]
        assert set(body["selects"]) <= set(RunSelectField.__args__) and 1 <= body["page_size"] <= 1000
        since = body.get("min_start_time", ago(days=1).isoformat())
        assert _time(since) > ago(days=401)
        found = _within(self.spans, "start_time", since, body.get("max_start_time"))
        roots = {one["id"]: one for one in self.spans if one["id"] == one["trace_id"]}
        if body.get("is_root"):
            found = [one for one in found if one["id"] in roots]
        if "ids" in body:
            found = [one for one in found if one["id"] in body["ids"]]
        if not re.match(r"$|(eq|has|or)\(", body.get("trace_filter", "")):
            return 400, {"title": "Bad Request", "status": 400, "detail": "Unable to parse trace_filter"}
        found = [one for one in found if _meets(one, body.get("filter"))]
        found = [one for one in found if _meets(roots[one["trace_id"]], body.get("trace_filter"))]
        items, cursor = self.page(found, body.get("cursor"), body["page_size"])
        keys = [name.lower() for name in body["selects"]]
        return 200, {"items": [{key: one.get(key) for key in keys} for one in items], "next_cursor": cursor}


def _meets(run, expression):
    """Of the filter language, only `eq` and `has`, alone or inside one `or`."""
    for verb, name, value in re.findall(r'(eq|has)\((\w+), ("(?:[^"\\]|\\.)*")\)', expression or ""):
        if json.loads(value) in (run[name] if verb == "has" else [run[name]]):
            return True
    return not expression


def _within(items, key, start, end):
    items = [one for one in items if not start or _time(one[key]) >= _time(start)]
    return [one for one in items if not end or _time(one[key]) < _time(end)]
