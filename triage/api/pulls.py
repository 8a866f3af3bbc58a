from django.http import Http404
from ninja import Router, Status

from triage.actions.pulls import pull_now, remove_source, save_source
from triage.api.base import ApiRequest, Body
from triage.core.connections.pulls import PullSettings
from triage.core.values import JsonObject
from triage.models.pulls import TraceSource
from triage.queries.pulls import pull_standing, source_of

router = Router(tags=["sessions"])

_COUNTS = ("created", "updated", "duplicates", "erased", "unreadable", "without_an_agent")


class SourceBody(Body):
    service: str
    url: str = ""
    key: str | None = None
    public_key: str | None = None
    environments: list[str] | None = None
    trace_names: list[str] | None = None
    tags: list[str] | None = None
    project: str | None = None
    workspace: str | None = None
    filter: str | None = None
    flag_when: list[str] | None = None
    days_back: int | None = None
    every_minutes: int | None = None
    paused: bool | None = None


def _source_json(source: TraceSource) -> JsonObject:
    is_pulling, source = pull_standing(source)
    last = {"finished_at": source.finished_at, "problem": source.problem}
    for name in _COUNTS:
        last[name] = source.counts.get(name, 0)
    return {
        "url": source.url,
        **source.settings.model_dump(),
        "pulling": is_pulling,
        "read_up_to": source.read_up_to,
        "next_at": source.next_at,
        "last_pull": last,
        "left_out": source.left_out,
    }


@router.get("/pull")
def trace_source(request: ApiRequest) -> JsonObject:
    """Where sessions are pulled from, and how the last pull went."""
    if (source := source_of(request.project)) is None:
        raise Http404("Neither Langfuse nor LangSmith is connected.")
    return _source_json(source)


@router.put("/pull")
def set_trace_source(request: ApiRequest, body: SourceBody) -> JsonObject:
    """`service` is `langfuse` or `langsmith`. Leave `key` out to keep the stored one."""
    settings = PullSettings.from_json(body.model_dump(exclude={"url", "key"}))
    return _source_json(save_source(by=request.member, url=body.url, settings=settings, key=body.key))


@router.delete("/pull")
def delete_trace_source(request: ApiRequest) -> JsonObject:
    remove_source(by=request.member)
    return {}


@router.post("/pull/start", response={202: JsonObject})
def start_pull(request: ApiRequest, from_start: bool = False) -> Status[JsonObject]:
    """A worker pulls now. `from_start` reads the last `days_back` days again."""
    return Status(202, _source_json(pull_now(by=request.member, from_start=from_start)))
