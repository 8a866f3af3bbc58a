"""Measuring the cases in force. It reads every one of them, so a job does it and pages read the snapshot."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from statistics import median

from django.utils import timezone

from triage.core.cases.fixtures import PLAIN_SUCCESS
from triage.core.cases.tool_kinds import kind_of
from triage.core.set_health.duplicates import Sketch, near_duplicates
from triage.core.set_health.figures import Figures
from triage.core.set_health.history import History
from triage.core.set_health.review import UNPROVEN, Kind
from triage.core.set_health.shapes import Shape, answers_of
from triage.core.values import Json, JsonObject
from triage.models.cases import Case, Version
from triage.models.projects import Project
from triage.models.set_health import Concern, ProofOutcome
from triage.queries.cases import cases_in_force
from triage.queries.failure_modes import modes_without_case
from triage.queries.set_upkeep import slow_reads
from triage.queries.set_upkeep.last_measured import last_change, last_reviewed, targets_of
from triage.queries.set_upkeep.proofs import SetProver


@dataclass(frozen=True)
class Measurement:
    at: datetime
    last_change: int
    figures: Figures
    concerns: list[Concern]
    #: The proofs that were worked out anew.
    proofs: list[ProofOutcome] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Card:
    """The little that is needed of a case, so that thousands of bodies are not held at once."""

    id: int
    version: int
    fingerprint: str
    source: str
    bucket: str
    intent: str
    is_safety: bool
    checked_tools: set[str]
    sketch: Sketch
    reviewed_at: datetime | None
    mark_expired: bool
    holes: int
    #: For each fixture that could be compared with production: its place, its tool, and whether it differs.
    fixtures: list[tuple[int, str, bool]]


def _card(case: Case, version: Version, shapes: Mapping[str, Shape], prover: SetProver) -> _Card:
    spec = version.spec
    answers = []
    for at, tool, result in answers_of(spec.fixtures):
        # A write's plain success was never meant to look like production, so it cannot drift.
        is_plain = result == PLAIN_SUCCESS and kind_of(tool, prover.catalogue) == "writes"
        if tool in shapes and not is_plain:
            answers.append((at, tool, result))
    return _Card(
        id=case.pk,
        version=version.pk,
        fingerprint=version.fingerprint,
        source=spec.provenance.kind if spec.provenance else "",
        bucket=spec.bucket or "",
        intent=spec.intent,
        is_safety=bool(spec.safety),
        checked_tools=spec.expect.tools,
        sketch=Sketch.of(case.pk, spec),
        reviewed_at=last_reviewed(case),
        mark_expired=case.mark is not None and case.known_failing is None,
        holes=prover.holes_in(case, version),
        fixtures=[(at, tool, bool(shapes[tool].differences(result))) for at, tool, result in answers],
    )


def _cards(project: Project, shapes: Mapping[str, Shape], prover: SetProver) -> Iterator[_Card]:
    for case in cases_in_force(project).select_related("last_review").defer("search_text").iterator(100):
        if case.in_force and not case.in_force.spec.parent and not case.house_rule:
            yield _card(case, case.in_force, shapes, prover)


def measure(project: Project) -> Measurement:
    at, change = timezone.now(), last_change(project)
    shapes, witnesses = slow_reads.production_shapes(project)
    prover = SetProver(project)
    cards = {card.id: card for card in _cards(project, shapes, prover)}
    histories = slow_reads.histories(project, {pk: card.fingerprint for pk, card in cards.items()})
    samples = {tool: {"results": shape.results, "witnesses": witnesses[tool]} for tool, shape in shapes.items()}
    stale_before = at - timedelta(targets_of(project).stale_days)
    concerns = [
        Concern(project=project, kind=kind, case_id=pk, version_id=card.version, facts=facts)
        for pk, card in cards.items()
        for kind, facts in _concerns(card, histories.get(pk, History()), samples, stale_before)
    ]
    figures = _coverage(project, cards) | _progress(project, cards) | _evidence(cards, histories)
    concerns += [*_duplicates(project, cards), *_unproven(project, cards)]
    return Measurement(at, change, Figures(**figures), concerns, prover.fresh)


def _unproven(project: Project, cards: Mapping[int, _Card]) -> Iterator[Concern]:
    for card in cards.values():
        if card.holes:
            facts = {"holes": card.holes}
            yield Concern(project=project, kind=UNPROVEN, case_id=card.id, version_id=card.version, facts=facts)


def _concerns(
    card: _Card, history: History, samples: Mapping[str, Json], stale_before: datetime
) -> Iterator[tuple[Kind, JsonObject]]:
    if card.reviewed_at and card.reviewed_at < stale_before:
        yield "stale", {}
    if history.is_flaky:
        yield "flaky", {"passes": history.recent_passes, "trials": history.recent_trials, "runs": len(history.recent)}
    if drifted := [{"at": at} | samples[tool] for at, tool, differs in card.fixtures if differs]:
        yield "drift", {"fixtures": drifted}
    if card.mark_expired:
        yield "expired", {}
    if history.always_passes and not card.is_safety:
        yield "always_passes", {"agent_versions": len(history.passed_on), "trials": history.passes}


def _duplicates(project: Project, cards: Mapping[int, _Card]) -> Iterator[Concern]:
    for pair in near_duplicates(card.sketch for card in cards.values()):
        versions = {"version_id": cards[pair.repeat].version, "original_id": cards[pair.original].version}
        facts = {"likeness": round(pair.likeness, 3)}
        yield Concern(project=project, kind="duplicate", case_id=pair.repeat, facts=facts, **versions)


def _coverage(project: Project, cards: Mapping[int, _Card]) -> JsonObject:
    checked = {tool for card in cards.values() for tool in card.checked_tools}
    writing = dict(project.tools.filter(writes=True).values_list("pk", "name"))
    return {
        "cases": len(cards),
        "sources": Counter(card.source for card in cards.values()),
        "buckets": Counter(card.bucket for card in cards.values()),
        "intents": slow_reads.intent_figures(project, {pk: card.intent for pk, card in cards.items()}),
        "writing_tools": len(writing),
        "unmarked_tools": project.tools.filter(writes=None).count(),
        "uncovered_tools": [pk for pk, name in writing.items() if name not in checked],
        "modes": project.failure_modes.count(),
        "uncovered_modes": list(modes_without_case(project).prefetch_related(None).values_list("pk", flat=True)),
    }


def _progress(project: Project, cards: Mapping[int, _Card]) -> JsonObject:
    days = [days for pk, days in slow_reads.days_to_case(project).items() if pk in cards]
    scores = slow_reads.scores(project)
    return {
        "incidents": len(days),
        "median_days": round(median(days), 2) if days else None,
        "scores": scores,
        "scores_compare": len(scores) > 1 and slow_reads.rest_on_the_same(scores[-2], scores[-1]),
    }


def _evidence(cards: Mapping[int, _Card], histories: Mapping[int, History]) -> JsonObject:
    return {
        "cases_with_repeats": sum(history.recent_trials > 1 for history in histories.values()),
        "agent_versions": max((len(history.passed_on) for history in histories.values()), default=0),
        "proofs_checked": len(cards),
        "fixtures_compared": sum(len(card.fixtures) for card in cards.values()),
    }
