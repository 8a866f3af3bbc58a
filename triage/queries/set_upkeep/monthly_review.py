"""The monthly review's items, put into words from the cases and sessions as they are now."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial

from django.db.models import Prefetch, QuerySet
from django.http import Http404

from triage.core.set_health.review import STEP_OF, ReviewStep
from triage.core.set_health.shapes import Shape, answers_of, learn_from
from triage.core.text import counted
from triage.models.cases import Case, Version
from triage.models.projects import Project
from triage.models.set_health import Concern
from triage.queries.set_upkeep.last_measured import last_reviewed, open_concerns

DIFFERENCES_SHOWN = 5

Shapes = Callable[[tuple[int, ...]], dict[str, Shape]]


@dataclass(frozen=True)
class ReviewItem:
    concern: Concern
    text: str
    details: list[str]
    last_reviewed: datetime | None
    suggests_retirement: bool


def get_step(kind: str) -> ReviewStep:
    if kind not in STEP_OF:
        raise Http404(f"The monthly review has no such step. Its steps are {', '.join(STEP_OF)}.")
    return STEP_OF[kind]


def concerns_in(project: Project, step: ReviewStep) -> QuerySet[Concern]:
    concerns = open_concerns(project).filter(kind=step.kind).order_by("case_id")
    cases = Case.objects.select_related("in_force", "latest", "last_review__by", "mark__owner").defer("search_text")
    originals = Version.objects.select_related("case").defer("case__search_text")
    return concerns.prefetch_related(Prefetch("case", cases), "version", Prefetch("original", originals))


def describer(project: Project) -> Callable[[Concern], ReviewItem]:
    """It reads each tool's sessions once, however many items it is given."""
    return partial(_item, shapes=cache(partial(_shapes_in, project)))


def _item(concern: Concern, shapes: Shapes) -> ReviewItem:
    # A safety tag that still waits for approval is enough to hold the suggestion back.
    is_safety = bool(concern.version.spec.safety or concern.case.latest.spec.safety)
    details = list(_differences(concern, shapes)) if concern.kind == "drift" else []
    suggests = STEP_OF[concern.kind].suggests_retirement(is_safety=is_safety)
    return ReviewItem(concern, _sentence(concern), details, last_reviewed(concern.case), suggests)


def _sentence(concern: Concern) -> str:
    facts, mark = concern.facts, concern.case.mark
    match concern.kind:
        case "flaky":
            runs = counted(facts["runs"], "recent run")
            return f"Passed {facts['passes']} of {facts['trials']} trials in {runs} on one agent version."
        case "duplicate":
            return f"The same checks as another case, and {facts['likeness']:.0%} the same wording, numbers aside."
        case "drift":
            return f"{counted(len(facts['fixtures']), 'fixture')} shaped unlike recent results in production."
        case "expired" if mark:
            return f"The mark ended on {mark.until:%d %b %Y}. Its owner is {mark.owner}."
        case "always_passes":
            return f"Passed all {facts['trials']} recent trials, on {facts['agent_versions']} agent versions."
    return ""


def _shapes_in(project: Project, witnesses: tuple[int, ...]) -> dict[str, Shape]:
    """Nothing if one of the sessions has been erased: the rest would give a wrong picture."""
    sessions = list(project.sessions.filter(pk__in=witnesses).only("project", "body"))
    shapes: dict[str, Shape] = {}
    learn_from((call for session in sessions for call in session.transcript.calls), shapes)
    return shapes if len(sessions) == len(witnesses) else {}


def _differences(concern: Concern, shapes: Shapes) -> Iterator[str]:
    samples = {sample["at"]: sample for sample in concern.facts["fixtures"]}
    for at, tool, result in answers_of(concern.version.spec.fixtures):
        if sample := samples.get(at):
            shape = shapes(tuple(sample["witnesses"])).get(tool)
            found = (shape and shape.differences(result)) or ["Its sessions have changed since. Measure again."]
            more = [f"And {len(found) - DIFFERENCES_SHOWN} more."] if len(found) > DIFFERENCES_SHOWN else []
            said = " ".join([*found[:DIFFERENCES_SHOWN], *more])
            yield f"Fixture {at + 1}, {tool}, against {sample['results']} results: {said}"
