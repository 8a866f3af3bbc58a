"""Ending a known-failure mark once the fix has shown itself. Agents are flaky, so one pass proves nothing."""

from triage.actions.audit import record
from triage.actions.runs import Planned, RunPlan, queue_run
from triage.models.cases import Case
from triage.models.runs import Purpose, Result, Run

CONFIRMING_TRIALS = 10


def reconsider_marks(run: Run) -> None:
    """After a run: ten of ten on a new version of the current agent ends a mark, and fewer earn the ten.

    A pass whose variants did not pass counts for neither. A house rule's mark ends only at its date.
    """
    if not run.on_current_agent:
        return
    passed = run.results.filter(verdict="pass", variants_verdict="", house_rule=False, case__mark__isnull=False)
    for result in passed.select_related("case__mark", "case__in_force"):
        case = result.case
        if not case.mark or not case.in_force or case.mark.failing_on == run.agent_label:
            continue
        if result.fingerprint != case.in_force.fingerprint or result.passes < len(result.verdicts):
            continue
        if result.passes >= CONFIRMING_TRIALS and not result.trials_cached:
            Case.objects.filter(pk=case.pk, mark=case.mark).update(mark=None)
            record(run.project, "known_failure.fixed", case.key, run=run.pk)
        elif not run.agent.warning and not _already_tried(result):
            plan = RunPlan(f"Is {case.key} fixed?", [Planned(case.in_force, case.in_force.spec)])
            queue_run(by=None, agent=run.agent, plan=plan, trials=CONFIRMING_TRIALS, purpose=Purpose.CONFIRMATION)


def _already_tried(result: Result) -> bool:
    """Once for each version of the agent: trying until ten in a row pass would prove nothing either."""
    earlier = result.case.results.filter(run__purpose=Purpose.CONFIRMATION, run__agent_label=result.run.agent_label)
    return earlier.filter(fingerprint=result.fingerprint).exists()
