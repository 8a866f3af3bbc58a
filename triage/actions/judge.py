"""Choosing the model that answers a project's criteria."""

from django.db import transaction

from triage.actions.audit import record
from triage.actions.connections import connect, key_as_secrets
from triage.actions.locks import lock
from triage.actions.probes import forget_probe
from triage.core.connections.settings import ModelSettings
from triage.models.judge import Judge
from triage.models.people import Member, Role
from triage.queries.judge import judge_of


@transaction.atomic
def save_judge(
    *, by: Member, model: ModelSettings, url: str = "", api_key: str | None = None, timeout: float = 120
) -> Judge:
    by.require(Role.ADMIN)
    judge = judge_of(lock(by.project)) or Judge(project=by.project)
    connect(judge, url, model, key_as_secrets(api_key))
    judge.timeout = timeout
    judge.save()
    forget_probe(by.project, None)
    record(by, "judge.set", judge.label, secret_changed=api_key is not None)
    return judge


@transaction.atomic
def remove_judge(*, by: Member) -> None:
    by.require(Role.ADMIN)
    if judge := judge_of(lock(by.project)):
        record(by, "judge.removed", judge.label)
        judge.delete()
        forget_probe(by.project, None)
