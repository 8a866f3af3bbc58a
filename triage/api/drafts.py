from typing import Annotated

from ninja import Router
from pydantic import Field

from triage.actions.drafts import Sent, send_drafts
from triage.api.base import ApiRequest, Body
from triage.core.cases.case import CaseSpec
from triage.core.errors import InvalidInput
from triage.core.values import JsonObject
from triage.formats.case_files.jsonl import read_case

router = Router(tags=["cases"])


class DraftsBody(Body):
    cases: Annotated[list[JsonObject], Field(min_length=1, max_length=100)]

    def specs(self) -> list[CaseSpec]:
        found: dict[str, CaseSpec] = {}
        for number, data in enumerate(self.cases):
            try:
                spec, _ = read_case(data)
                if found.setdefault(spec.id, spec) is not spec and spec.id:
                    raise InvalidInput(f'duplicate id "{spec.id}"')
            except InvalidInput as error:
                raise error.at(f"cases.{number}") from None
        return list(found.values())


def _sent_json(sent: Sent) -> JsonObject:
    path = sent.case.get_absolute_url() if sent.case else ""
    return {"id": sent.id, "outcome": sent.outcome, "detail": sent.detail, "path": path}


@router.post("/drafts")
def drafts(request: ApiRequest, body: DraftsBody) -> JsonObject:
    """Make each case and submit it for review. Each outcome is `submitted`, `unchanged` or `refused`."""
    sent = send_drafts(by=request.member, specs=body.specs())
    return {"count": len(sent), "items": [*map(_sent_json, sent)]}
