"""Reviewers' findings on criteria. Nothing here touches a trial, a result or a gate."""

from django.db import transaction

from triage.actions.audit import record
from triage.actions.locks import lock
from triage.core.checks.criteria import WORDS, Answer
from triage.core.errors import Conflict, InvalidInput
from triage.core.values import storable_text
from triage.models.people import Member, Role
from triage.models.reviewer_findings import Finding
from triage.models.runs import Trial


@transaction.atomic
def record_finding(*, by: Member, trial: Trial, criterion: str, finding: str, reason: str = "") -> Finding:
    by.require(Role.REVIEWER)
    asked = next((one for one in trial.result.spec.expect.criteria if one.id == criterion), None)
    if asked is None or finding not in WORDS:
        raise InvalidInput("Choose a finding." if asked else f'This case has no criterion "{criterion}".')
    if not lock(trial).has_criteria:
        raise Conflict("This trial did not get as far as its criteria: it could not be run, or a check failed.")
    judged = next((one for one in trial.grade.findings if one.id == criterion and one.finding), Answer(criterion, None))
    if finding != judged.finding and not reason.strip():
        raise InvalidInput("Give a reason for your finding. Others will read it beside the conversation.")
    trial.findings.filter(criterion=criterion, by=by.user).update(superseded=True)
    record(by, "finding.recorded", trial.result.key, run=trial.result.run_id, trial=trial.number, finding=finding)
    return trial.findings.create(
        project=by.project,
        criterion=criterion,
        finding=finding,
        reason=storable_text(reason.strip()),
        by=by.user,
        expected=asked.expected,
        judge_finding=judged.finding or "",
        judge=judged.judge,
    )
