"""A case from triage must fail on the current agent before it can be approved, or carry a waiver."""

from django.db import transaction

from triage.actions.audit import record
from triage.actions.cases import latest_to_change
from triage.actions.proposals import propose_known_failure
from triage.actions.runs import Planned, RunPlan, queue_run
from triage.core.errors import Conflict, InvalidInput
from triage.models.agents import Agent
from triage.models.cases import Case, State, Version
from triage.models.people import Member, Role
from triage.models.runs import Purpose, Run
from triage.queries.admission import ADMISSION_TRIALS, admission_of
from triage.queries.agents import current_agent


def _queue(by: Member | None, agent: Agent, version: Version) -> Run:
    plan = RunPlan(f"Admission of {version.case.key}", [Planned(version, version.spec)])
    return queue_run(by=by, agent=agent, plan=plan, trials=ADMISSION_TRIALS, purpose=Purpose.ADMISSION)


def admit_if_safe(version: Version) -> Run | None:
    """Starts by itself only if no real tool is at stake. Otherwise a person starts it, having read the warning."""
    agent, admission = current_agent(version.case.project), admission_of(version)
    if agent and admission.state == "not_run" and not admission.warning and not version.spec.gaps:
        return _queue(None, agent, version)
    return None


@transaction.atomic
def start_admission(*, by: Member, case: Case) -> Run:
    by.require(Role.AUTHOR)
    version, agent = latest_to_change(case), current_agent(by.project)
    if agent is None:
        raise Conflict("No agent is connected. An admin can add one under Settings, or you can waive the run.")
    if admission_of(version).state == "running":
        raise Conflict("The admission run is going already.")
    return _queue(by, agent, version)


def mark_until_fixed(*, by: Member, case: Case) -> None:
    """The usual known-failure mark for a case that has just failed its admission: its author's, for the usual time."""
    propose_known_failure(by=by, case=case, reason="It fails on the current agent, and the fix is still to be made.")


@transaction.atomic
def waive_admission(*, by: Member, case: Case, reason: str) -> None:
    """Approvals wait for the waiver, so every reviewer has seen it."""
    by.require(Role.AUTHOR)
    version = latest_to_change(case)
    if not reason.strip():
        raise InvalidInput("Give a reason for the waiver. Reviewers will read it.")
    if admission_of(version).allows_approval or version.state == State.WITHDRAWN:
        raise Conflict("This version needs no waiver.")
    version.waiver, version.waived_by = reason.strip(), by.user
    version.save(update_fields=["waiver", "waived_by"])
    record(by, "admission.waived", case.key, version=version.number)
