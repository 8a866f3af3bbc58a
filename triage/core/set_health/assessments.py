"""From figures to findings: a sentence on what was measured, and the next step."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from triage.core.cases.case import Bucket
from triage.core.set_health.figures import ENOUGH_SESSIONS, Figures
from triage.core.set_health.review import STEPS, UNPROVEN
from triage.core.text import counted

MIX = {"production": 50, "edge_case": 30, "known_failure_mode": 20}
MIX_SLACK = 15
CASES_FOR_A_MIX = 10
PER_BUCKET = 10
#: Regressions come as incidents do, so that bucket has no number to reach.
PLANNED_BUCKETS = tuple(bucket for bucket in get_args(Bucket) if bucket != "regression")
SLOW_DAYS = 14
INCIDENT_DAYS = 90

Status = Literal["act", "ok", "unmeasured"]
Said = tuple[Status, str, str]

_SOURCE_STEPS = {
    "production": "Promote sessions from triage",
    "edge_case": "Write edge cases",
    "known_failure_mode": "Write cases for known failure modes",
}


@dataclass(frozen=True)
class Assessment:
    name: str
    status: Status
    text: str
    next_step: str


def findings_of(figures: Figures, waiting: Mapping[str, int], fewest: int, most: int) -> list[Assessment]:
    """Those that need action first, and among them the gravest. `waiting` counts the concerns by kind."""
    said = {
        "trend": trend(figures),
        "proof": proof(figures, waiting.get(UNPROVEN, 0)),
        "tools": tools(figures),
        "modes": modes(figures),
        "intents": intents(figures),
        "review": review(waiting),
        "size": size(figures.cases, fewest, most),
        "incidents": incidents(figures),
        "sources": sources(figures.sources),
        "buckets": buckets(figures.buckets),
    }
    return sorted(
        (Assessment(name, *one) for name, one in said.items()), key=lambda f: get_args(Status).index(f.status)
    )


def size(cases: int, fewest: int, most: int) -> Said:
    have, wanted = f"{counted(cases, 'case')} in force", f"your range of {fewest} to {most}"
    if cases < fewest:
        return "act", f"{have}, {fewest - cases} short of {wanted}.", "Add cases"
    if cases > most:
        return "act", f"{have}, {cases - most} over {wanted}.", "Look for cases to retire"
    return "ok", f"{have}, within {wanted}.", ""


def source_shares(counts: Mapping[str, int]) -> dict[str, float]:
    """Percentages of the cases that come from one of the three sources."""
    total = sum(counts.get(source, 0) for source in MIX)
    return {source: 100 * counts.get(source, 0) / total for source in MIX} if total else {}


def sources(counts: Mapping[str, int]) -> Said:
    total, shares = sum(counts.get(source, 0) for source in MIX), source_shares(counts)
    if total < CASES_FOR_A_MIX:
        text = f"Too few cases to judge the mix: {total} from production, edge cases or known failure modes."
        return "unmeasured", text, "Say where cases came from" if counts.get("") else "Add cases"
    mix = "/".join(f"{share:.0f}" for share in shares.values())
    text = f"Production, edge cases and known failure modes are mixed {mix}, against 50/30/20."
    if all(abs(shares[source] - MIX[source]) <= MIX_SLACK for source in MIX):
        return "ok", text, ""
    return "act", text, _SOURCE_STEPS[min(MIX, key=lambda source: shares[source] - MIX[source])]


def buckets(counts: Mapping[str, int]) -> Said:
    if not any(count for bucket, count in counts.items() if bucket):
        return "unmeasured", "No case in force has a bucket.", "Give cases a bucket"
    short = [bucket for bucket in PLANNED_BUCKETS if counts.get(bucket, 0) < PER_BUCKET]
    if not short:
        return "ok", f"Each of the {len(PLANNED_BUCKETS)} planned buckets has at least {PER_BUCKET} cases.", ""
    thinnest = min(short, key=lambda bucket: counts.get(bucket, 0))
    text = f"{counted(len(short), 'bucket')} with fewer than {PER_BUCKET} cases."
    return "act", text, f"Start with {thinnest.replace('_', ' ')}"


def intents(figures: Figures) -> Said:
    if not figures.intents:
        return "unmeasured", "Your traffic has not been sorted into intents.", "Survey the traffic"
    busy = [intent for intent in figures.intents if not intent.is_thin]
    if not busy:
        return "unmeasured", f"No intent has {ENOUGH_SESSIONS} sessions yet.", "Survey again with more traffic"
    if bare := [intent for intent in busy if not intent.cases]:
        share = sum(intent.share for intent in bare)
        return "act", f"{counted(len(bare), 'intent')} with no case, {share:.0%} of traffic.", "Cover the busiest"
    return "ok", f"Every intent with {ENOUGH_SESSIONS} sessions or more has a case.", ""


def tools(figures: Figures) -> Said:
    if bare := len(figures.uncovered_tools):
        return "act", f"{counted(bare, 'writing tool')} that no case checks.", "Require or ban each in a case"
    if figures.unmarked_tools:
        return "unmeasured", f"{counted(figures.unmarked_tools, 'tool')} not marked as reading or writing.", "Mark them"
    if not figures.writing_tools:
        return "unmeasured", "The catalogue has no writing tool.", "Add your tools"
    return "ok", "Every writing tool is named in a check.", ""


def modes(figures: Figures) -> Said:
    if bare := len(figures.uncovered_modes):
        return "act", f"{counted(bare, 'failure mode')} with no case.", "Promote a session of each"
    if not figures.modes:
        return "unmeasured", "No failure mode has been named.", "Name them in triage"
    return "ok", "Every failure mode has a case, or a draft of one.", ""


def incidents(figures: Figures) -> Said:
    if figures.median_days is None:
        return "unmeasured", f"No case from a session was approved in the last {INCIDENT_DAYS} days.", "Go to triage"
    days = round(figures.median_days)
    took = counted(days, "day") if figures.median_days >= 1 else "under a day"
    text = f"From incident to approved case takes {took}, the median of {counted(figures.incidents, 'case')}."
    return ("act", text, "Triage and review every week") if days > SLOW_DAYS else ("ok", text, "")


def trend(figures: Figures) -> Said:
    if len(figures.scores) < 2:
        return "unmeasured", "A trend needs two runs of the whole set on the current agent.", "Run the set"
    before, now = figures.scores[-2:]
    if not figures.scores_compare:
        text = "The last two scores do not compare: they rest on different cases, or a different judge."
        return "unmeasured", text, "Run the set again"
    same = f"on the same {counted(now.cases, 'case')}"
    if now.score == before.score:
        return "ok", f"The score is unchanged {same}.", ""
    points = abs(now.score - before.score) * 100
    by = counted(round(points), "point") if points >= 1 else "less than a point"
    if now.score < before.score:
        return "act", f"The score fell by {by} {same}.", "See what failed"
    return "ok", f"The score rose by {by} {same}.", ""


def proof(figures: Figures, unproven: int) -> Said:
    if not figures.proofs_checked:
        return "unmeasured", "No case in force has been played against the decoys.", "See the proofs"
    if unproven:
        return "act", f"{counted(unproven, 'approved card')} whose proof does not hold.", "See the repairs"
    return "ok", "The proof of every case in force holds.", ""


def review(waiting: Mapping[str, int]) -> Said:
    if parts := [counted(waiting[step.kind], step.noun) for step in STEPS if waiting.get(step.kind)]:
        return "act", f"To look over: {', '.join(parts)}.", "Start the monthly review"
    return "ok", "Nothing waits for the monthly review.", ""
