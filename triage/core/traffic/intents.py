"""Clustering traffic by what users ask for, and choosing the sessions worth reading first."""

import math
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from triage.core.traffic.keywords import stem, without_identities, words_of
from triage.core.transcript import Message

Vectors = NDArray[np.float32]

_ENOUGH_WORDS = 4
#: An outlier needs this many members to stand apart from, and a cosine with their centre below this.
_CROWD, _APART = 5, 0.9


@dataclass(frozen=True)
class IntentCluster:
    name: str
    #: Positions in the input, from the centre outwards.
    members: list[int]
    #: Whether the last of them stands apart from the rest.
    has_outlier: bool = False


@dataclass(frozen=True)
class SessionPick:
    intent: int
    position: int
    is_outlier: bool = False


def request_of(messages: Sequence[Message]) -> str:
    """The user's first messages, up to the one by which they have asked for something."""
    said = ""
    for text in [message.text for message in messages if message.role == "user"][:3]:
        said = f"{said} {without_identities(text)}".strip()
        if len(words_of(said)) >= _ENOUGH_WORDS:
            break
    return said


def spelling_vectors(texts: Sequence[str]) -> Vectors:
    """What stands in for the embedding model: TF-IDF of runs of characters."""
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    counter = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True, max_features=20_000)
    counts = counter.fit_transform([text.strip() or "…" for text in texts])
    dense = TruncatedSVD(200, random_state=0).fit_transform(counts) if min(counts.shape) > 200 else counts.toarray()
    return np.asarray(normalize(dense), np.float32)


def find_intents(texts: Sequence[str], vectors: Vectors, count: int) -> list[IntentCluster]:
    """At most `count` clusters, the largest first."""
    from sklearn.cluster import KMeans

    with warnings.catch_warnings(action="ignore"):  # repeated requests can give fewer clusters than were asked for
        labels = KMeans(min(count, len(texts)), n_init=4, random_state=0).fit_predict(vectors)
    clusters = [_from_centre(np.flatnonzero(labels == label), vectors) for label in np.unique(labels)]
    clusters.sort(key=lambda members: (-len(members), members[0]))
    words = [{stem(word): word for word in words_of(text)} for text in texts]
    everywhere = Counter(root for one in words for root in one)
    return [
        IntentCluster(
            _name([words[at] for at in members], everywhere, len(texts)), members, _has_outlier(members, vectors)
        )
        for members in clusters
    ]


def _has_outlier(members: list[int], vectors: Vectors) -> bool:
    return len(members) >= _CROWD and bool(vectors[members[0]] @ vectors[members[-1]] < _APART)


def _from_centre(members: NDArray[np.intp], vectors: Vectors) -> list[int]:
    likeness = vectors[members] @ vectors[members].mean(axis=0)
    return [int(members[at]) for at in np.argsort(-likeness, kind="stable")]


def _name(members: list[dict[str, str]], everywhere: Counter[str], total: int) -> str:
    """Words that are common here and rare elsewhere. A word of one outlying session never names a cluster."""
    here = Counter(root for one in members for root in one)
    spelling = {root: word for one in reversed(members) for root, word in one.items()}
    shared = [root for root, count in here.items() if count > 1] or list(members[0])
    shared.sort(key=lambda root: -here[root] * math.log(1 + total / everywhere[root]))
    return " ".join(spelling[root] for root in sorted(shared[:3], key=list(here).index)) or "no words"


def choose_reading(
    intents: Sequence[IntentCluster], count: int, doubts: Mapping[int, int] | None = None
) -> list[SessionPick]:
    """Every intent's centre, then more in proportion to traffic: its outlier, and sessions spread in between.

    `doubts` grades sessions, by position, from 0 for one that looks good. A doubtful one is picked only if its intent
    has no better, or if the better ones of all the intents are too few. An intent's first pick stands for its centre.
    """
    grades = [[(doubts or {}).get(member, 0) for member in intent.members] for intent in intents]
    shares = [1] * len(intents)
    for worst in sorted({grade for own in grades for grade in own}):
        room = [sum(grade <= worst for grade in own) for own in grades]
        while sum(shares) < count and (unread := [at for at, share in enumerate(shares) if share < room[at]]):
            shares[max(unread, key=lambda at: len(intents[at].members) / (2 * shares[at] + 1))] += 1
    return [pick for at, intent in enumerate(intents) for pick in _spread(at, intent, shares[at], grades[at])]


def _spread(at: int, intent: IntentCluster, share: int, grades: list[int]) -> list[SessionPick]:
    ranks: list[int] = []
    for grade in sorted(set(grades)):
        alike = [rank for rank, own in enumerate(grades) if own == grade]
        wanted = min(share - len(ranks), len(alike))
        ranks += [alike[(len(alike) - 1) * step // max(wanted - 1, 1)] for step in range(wanted)]
    last = len(intent.members) - 1
    return [SessionPick(at, intent.members[rank], rank == last and intent.has_outlier) for rank in ranks]


def intents_for(picks: int, sessions: int) -> int:
    """How many clusters to make: a few fewer than picks, which leaves room for outliers."""
    return max(min(picks - picks // 8, round(2 * math.sqrt(sessions))), 1)
