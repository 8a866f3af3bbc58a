from typing import Annotated

from ninja import Query, Router
from pydantic import Field

from triage.actions.comments import comment_on_case
from triage.api.base import ApiRequest, Body, Paging
from triage.core.values import JsonObject
from triage.models.comments import Comment
from triage.queries.cases import get_case, get_version
from triage.queries.comments import comments_on

router = Router(tags=["reviews"])


class CommentBody(Body):
    text: str
    version: int | None = None
    check: Annotated[str | None, Field(description="A check's `ref`, from the case's review.")] = None


def comment_json(comment: Comment) -> JsonObject:
    return {
        "id": comment.pk,
        "version": comment.version.number,
        "author": comment.author.username,
        "text": comment.text,
        "check": {"ref": comment.check_ref, "sentence": comment.check_text} if comment.check_ref else None,
        "at": comment.created_at.isoformat(),
    }


@router.get("/cases/{case_id}/comments")
def comments(request: ApiRequest, case_id: str, paging: Query[Paging]) -> JsonObject:
    return paging.of(comments_on(get_case(request.project, case_id)), comment_json)


@router.post("/cases/{case_id}/comments")
def comment(request: ApiRequest, case_id: str, body: CommentBody) -> JsonObject:
    case = get_case(request.project, case_id)
    version = get_version(case, body.version or case.latest.number)
    return comment_json(comment_on_case(by=request.member, version=version, text=body.text, check=body.check or ""))
