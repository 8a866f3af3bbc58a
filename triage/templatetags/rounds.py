"""Sentences about triage rounds, their groups and their decisions."""

from datetime import datetime

from django import template
from django.template.defaultfilters import date
from django.utils.html import format_html

from triage.core.text import counted
from triage.models.projects import Project
from triage.models.rounds import Decision, Lack, Outcome, Round
from triage.queries.groups import CoverageMark, Likeness, QueueRow
from triage.queries.rounds import RoundTally

register = template.Library()

_LACK_MEANINGS: dict[str, str] = {
    Lack.REPRODUCIBLE: "The situation cannot be set up again.",
    Lack.REPRESENTATIVE: "A freak input that is unlikely to recur.",
    Lack.CONSEQUENTIAL: "It costs no trust, safety, money or support time.",
    Lack.NOVEL: "A case covers it already.",
}


@register.filter
def next_round(opening: datetime | None) -> str:
    """When the next round opens, in the schedule's own time zone."""
    if not opening:
        return "Rounds are opened only by hand."
    return f"The next round opens on {date(opening, 'l j F, H:i')} ({opening.tzinfo})."


@register.filter
def waiting_for_round(count: int) -> str:
    if count == 1:
        return "1 flagged session waits for a round"
    return f"{count:,} flagged sessions wait for a round"


@register.filter
def how_closed(round_: Round) -> str:
    if round_.closed_by:
        return f"by {round_.closed_by}"
    return "when the next one opened"


@register.filter
def sessions_settled(tally: RoundTally) -> str:
    settled = f"{counted(tally.decided, 'session')} settled"
    if tally.later:
        return f"{settled}, and {tally.later:,} put off until the next round."
    return f"{settled}."


@register.filter
def sessions_to_decide(row: QueueRow) -> str:
    if row.undecided == 1:
        return "this session"
    if row.undecided == row.size:
        return f"all {row.size:,} sessions"
    return f"the {row.undecided:,} undecided sessions"


@register.filter
def decision_outcome(decision: Decision) -> str:
    """What was decided, with its failure mode or the reason why it is not worth a case."""
    outcome = decision.get_outcome_display()
    if decision.mode:
        return f"{outcome}: {decision.mode.name}"
    if decision.outcome in (Outcome.NEW_MODE, Outcome.KNOWN_MODE):
        return f"{outcome}, since removed"
    if decision.lack:
        return f"{outcome}: {decision.get_lack_display().lower()}"
    return outcome


@register.filter
def lack_meaning(lack: str) -> str:
    return _LACK_MEANINGS[lack]


@register.simple_tag
def coverage_sentence(project: Project, mark: CoverageMark) -> str:
    """Which failure mode and approved case a group is like, and how that case does on the current agent."""
    mode = case = ""
    if mark.mode:
        mode = format_html('<a href="{}">{}</a>', project.url("failure_mode", mark.mode.pk), mark.mode.name)
    if mark.case:
        case = format_html('<a href="{}">{}</a>', project.url("case", mark.case.key), mark.case.name)

    if mark.kind == "rule":
        return format_html("Flagged for breaking the house rule {}.", case)
    if mode and case:
        return format_html("Like the failure mode {}, whose case {} {}", mode, case, _how_it_does(mark.verdict))
    if mode:
        return format_html("Like the failure mode {}, which has no approved case yet.", mode)
    if case:
        return format_html("Like the case {}, which {}", case, _how_it_does(mark.verdict))
    return "No failure mode and no approved case is like it."


def _how_it_does(verdict: str) -> str:
    if verdict == "pass":
        return "passes on the current agent. Either that case is too weak, or the fault is back."
    if verdict == "fail":
        return "already fails on the current agent."
    return "has no result on the current agent."


@register.filter
def in_common(likeness: Likeness) -> str:
    """What a group shares with the failure mode or case that it is like."""
    parts = ["In common:"]
    if likeness.words:
        parts.append(f"the words “{'”, “'.join(likeness.words)}”.")
    if likeness.tools:
        parts.append(f"Calls to {', '.join(likeness.tools)}.")
    if likeness.errors:
        parts.append(f"Errors from {', '.join(likeness.errors)}.")
    if not likeness.words and not likeness.tools:
        parts.append("their flags.")
    return " ".join(parts)
