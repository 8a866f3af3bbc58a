"""What every API route uses."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from ninja import Schema
from pydantic import BaseModel, ConfigDict, Field

from triage.core.values import Json, JsonObject
from triage.models.people import Member
from triage.models.projects import Project

M = TypeVar("M", bound=Model)

MAX_COUNT = 10_000


class ApiRequest(HttpRequest):
    member: Member
    project: Project


class Body(BaseModel):
    """An unknown key is an error: a misspelt `min_score` must not be ignored."""

    model_config = ConfigDict(extra="forbid")


class Paging(Schema):
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    offset: Annotated[int, Field(ge=0, le=10**9)] = 0

    def of(
        self, rows: QuerySet[M], to_json: Callable[[M], Json], quick_count: Callable[[], int | None] = lambda: None
    ) -> JsonObject:
        items = [*map(to_json, rows[self.offset : self.offset + self.limit])]
        if len(items) < self.limit and (items or not self.offset):
            count = self.offset + len(items)
        else:
            count = quick_count() or rows.order_by().values("pk")[: MAX_COUNT + 1].count()
        page = {"count": min(count, MAX_COUNT), "items": items}
        return page | ({"count_is_capped": True} if count > MAX_COUNT else {})


def raw_body(description: str, media_type: str = "application/json") -> JsonObject:
    """The OpenAPI entry of a body that a route reads for itself."""
    return {"requestBody": {"required": True, "description": description, "content": {media_type: {"schema": {}}}}}


def sent_file(request: HttpRequest) -> bytes:
    """The body, or the file in it if it was sent as a form."""
    if request.content_type == "multipart/form-data":
        return b"\n".join(file.read() for name in request.FILES for file in request.FILES.getlist(name))
    return request.body
