from django.db import transaction
from ninja import Router

from triage.actions.redaction import save_redaction, set_retention
from triage.api.base import ApiRequest, Body
from triage.core.schema import Phrase
from triage.core.values import JsonObject
from triage.queries.redaction import redaction_settings

router = Router(tags=["sessions"])


class RedactionBody(Body):
    patterns: list[Phrase]
    exceptions: list[Phrase]
    retention_days: int | None


@router.get("/redaction")
def redaction(request: ApiRequest) -> JsonObject:
    saved = redaction_settings(request.project)
    return {"patterns": saved.patterns, "exceptions": saved.exceptions, "retention_days": saved.retention_days}


@router.put("/redaction")
def change_redaction(request: ApiRequest, body: RedactionBody) -> JsonObject:
    with transaction.atomic():
        save_redaction(by=request.member, patterns=body.patterns, exceptions=body.exceptions)
        set_retention(by=request.member, days=body.retention_days)
    return redaction(request)
