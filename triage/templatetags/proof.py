"""The sentences of the proof's panel."""

from collections.abc import Sequence

from django import template

from triage.core.quality.live_check import LiveResult
from triage.core.quality.proof import DecoyResult, Proof
from triage.core.quality.repairs import RepairPlan
from triage.core.text import counted, first_few
from triage.queries.admission import Admission
from triage.queries.evidence import CaseQuality, Example
from triage.queries.proof_panel import HoleGroup

register = template.Library()


@register.filter
def decoy_outcome(result: DecoyResult) -> str:
    does = {"pass": "passes", "fail": "fails"}.get(result.grade.verdict, "cannot be told")
    if not result.holds:
        return f"{does}, but should {result.decoy.should}"
    if result.rests_on_a_judge:
        return "fails only if a judge sees it"
    return f"{does}, as it should"


@register.filter
def proof_method(proof: Proof) -> str:
    method = "Golden played this card against stand-in agents, some right and some wrong."
    if proof.needs_judge:
        return f"{method} The proof rests on a judge: it takes a model to read the replies rightly in a run."
    return method


@register.filter
def repair_by_hand(group: HoleGroup) -> str:
    if tools := group.missing_answers:
        return f"No true answer is on record for {first_few(tools, 3)}. Add one under the card's fixtures."
    return "No one-click repair is known to close this by itself."


@register.filter
def conversations_heading(examples: Sequence[Example]) -> str:
    heading = counted(len(examples), "real conversation")
    if wrong := sum(example.finding.standing == "disagrees" for example in examples):
        return f"{heading}, {wrong} graded wrongly"
    return heading


@register.filter
def standing_mark(finding: LiveResult) -> str:
    """A question mark is only for what could not be told. Where nobody said what should happen, the verdict shows."""
    if finding.standing != "open":
        return "met" if finding.standing == "agrees" else "wrong"
    if finding.grade.verdict == "fail" or (finding.passes and not finding.provisional):
        return finding.grade.verdict
    return "unknown"


@register.filter
def has_disagreement(examples: Sequence[Example]) -> bool:
    """Only a pin counts, since a source session that passes is already a hole."""
    return any(example.pin and example.finding.standing == "disagrees" for example in examples)


@register.filter
def plan_outcome(plan: RepairPlan) -> str:
    if not plan.steps:
        return "This needs a person's choice, on its card."
    if plan.left:
        return f"That leaves {counted(len(plan.left), 'hole')} to close on its card."
    return "Then the proof holds."


@register.filter
def proof_standing(evidence: CaseQuality) -> str:
    proof = evidence.proof
    if proof.gaps:
        return "Unfinished, so it cannot be proved"
    if not proof.holds:
        return f"Proof: {counted(len(proof.holes), 'hole')} to close"
    if evidence.has_grave_warning:
        return "Proof: no holes, but a check may catch nothing"
    if has_disagreement(evidence.examples):
        return "Proof: no holes, but a pinned conversation is graded wrongly"
    return "Proof: no holes"


@register.filter
def proof_mark(evidence: CaseQuality) -> str:
    if not evidence.proof.holds:
        return "wrong"
    return "unknown" if evidence.has_grave_warning or has_disagreement(evidence.examples) else "met"


@register.filter
def admission_standing(admission: Admission) -> str:
    standings = {"failed": "seen to fail", "waived": "run waived", "running": "being tried"}
    return f"Current agent: {standings.get(admission.state, 'must be seen to fail')}"


@register.filter
def admission_mark(admission: Admission) -> str:
    return {"failed": "met", "waived": "unknown", "running": "unknown"}.get(admission.state, "missing")


@register.filter
def admission_heading(admission: Admission) -> str:
    headings = {
        "failed": "It fails on the current agent, as it should",
        "waived": "The run on the current agent was waived",
        "running": "Trying it on the current agent",
    }
    return headings.get(admission.state, "It has yet to fail on the current agent")
