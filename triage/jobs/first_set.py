"""Clustering a project's traffic by intent."""

import random
from typing import TYPE_CHECKING

from triage.actions.first_set import abandon_survey, save_survey
from triage.actions.jobs import Lease
from triage.clients.embeddings import EmbeddingsUnavailable, embed
from triage.core.batches import batched
from triage.core.traffic.flag_rules import RULES
from triage.jobs.leases import check_stopping
from triage.jobs.registry import job
from triage.models.first_set import Intent, Placement, Survey
from triage.models.projects import Project
from triage.queries.flags import flag_rules_of

if TYPE_CHECKING:
    from triage.core.traffic.intents import Vectors

#: More traffic than this is sampled at random, which keeps each intent's share.
SAMPLE = 5000
_REQUEST_TOKENS = 64
#: How much reason there is to doubt that a session is a happy path.
_LOOKS_GOOD, _SUSPECT, _FLAGGED = range(3)


@job(give_up=abandon_survey, attempts=3)
def survey_traffic(lease: Lease) -> None:
    if (survey := Survey.objects.filter(pk=lease.subject, is_running=True).first()) is None:
        return None
    requests = _requests(survey.project)
    if not requests:
        return abandon_survey(lease, "In none of the sessions does the user say anything.")
    vectors, fallback = _vectors(list(requests.values()))
    return save_survey(lease, survey, _cluster(survey, requests, vectors), fallback)


def _requests(project: Project) -> dict[int, str]:
    from triage.core.traffic.intents import request_of

    ids = list(project.sessions.order_by("id").values_list("pk", flat=True))
    ids, requests = sorted(random.Random(0).sample(ids, min(SAMPLE, len(ids)))), {}
    for some in batched(ids, 200):
        check_stopping()
        for session in project.sessions.filter(pk__in=some).defer("metadata").order_by("id"):
            requests[session.pk] = request_of(session.transcript.messages)
    return {pk: text for pk, text in requests.items() if text}


def _doubts(project: Project, ids: list[int]) -> dict[int, int]:
    """By position. A session is suspect if a flag rule would flag it, whether or not that rule is on."""
    rules, doubts = flag_rules_of(project), dict.fromkeys(ids, _FLAGGED)
    for some in batched(ids, 200):
        check_stopping()
        for session in project.sessions.filter(pk__in=some, flagged_at=None).prefetch_related("flags"):
            doubts[session.pk] = _SUSPECT if any(rules.tried(session.to_core(), RULES)) else _LOOKS_GOOD
    return dict(enumerate(doubts.values()))


def _vectors(texts: list[str]) -> tuple["Vectors", str]:
    from triage.core.traffic.intents import spelling_vectors

    try:
        return embed(texts, max_tokens=_REQUEST_TOKENS), ""
    except EmbeddingsUnavailable as cause:
        return spelling_vectors(texts), str(cause)


def _cluster(survey: Survey, requests: dict[int, str], vectors: "Vectors") -> list[tuple[Intent, list[Placement]]]:
    from triage.core.traffic.intents import choose_reading, find_intents, intents_for

    ids, found = list(requests), []
    clusters = find_intents(list(requests.values()), vectors, intents_for(survey.picks, len(ids)))
    offers, centres = {}, {}
    for pick in choose_reading(clusters, survey.picks, _doubts(survey.project, ids)):
        if pick.intent in centres:
            offers[pick.position] = "outlier" if pick.is_outlier else "sample"
        else:
            offers[pick.position], centres[pick.intent] = "centre", ids[pick.position]
    for number, cluster in enumerate(clusters):
        size, centre = len(cluster.members), centres[number]
        intent = Intent(survey=survey, name=cluster.name, centre_id=centre, size=size, share=size / len(ids))
        placed = [Placement(intent=intent, session_id=ids[at], offered_as=offers.get(at, "")) for at in cluster.members]
        found.append((intent, placed))
    return found
