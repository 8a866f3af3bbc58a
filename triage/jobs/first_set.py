"""Clustering a project's traffic by intent."""

import random
from typing import TYPE_CHECKING

from triage.actions.first_set import abandon_survey, save_survey
from triage.actions.jobs import Lease
from triage.clients.embeddings import EmbeddingsUnavailable, embed
from triage.core.batches import batched
from triage.jobs.leases import check_stopping
from triage.jobs.registry import job
from triage.models.first_set import Intent, Placement, Survey
from triage.models.projects import Project

if TYPE_CHECKING:
    from triage.core.traffic.intents import Vectors

#: More traffic than this is sampled at random, which keeps each intent's share.
SAMPLE = 5000
_REQUEST_TOKENS = 64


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
    offers = {one.position: "outlier" if one.is_outlier else "sample" for one in choose_reading(clusters, survey.picks)}
    offers |= {cluster.members[0]: "centre" for cluster in clusters}
    for cluster in clusters:
        size, centre = len(cluster.members), ids[cluster.members[0]]
        intent = Intent(survey=survey, name=cluster.name, centre_id=centre, size=size, share=size / len(ids))
        placed = [Placement(intent=intent, session_id=ids[at], offered_as=offers.get(at, "")) for at in cluster.members]
        found.append((intent, placed))
    return found
