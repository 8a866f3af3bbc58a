"""Putting sessions together by what the user wanted and what the agent did.

Each is a TF-IDF vector in which tools, errors and flags count as words do. So a long conversation is
placed mostly by what was said, and a one-line request mostly by what happened.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage

from triage.core.traffic.keywords import Terms

K = TypeVar("K", bound=Hashable)
#: A sparse matrix with a row a session.
Vectors: TypeAlias = Any

#: Two sets of sessions are one group when their members' mean cosine is at least this.
ALIKE = 0.4
#: The opening request says best what the user came for, so it counts once more on its own.
_OPENING_SHARE = 0.25
#: This many sessions of a group with the same tool errors are a story of their own.
_OWN_STORY = 3


@dataclass(frozen=True)
class Cluster:
    #: Positions in the input, the most typical first.
    members: list[int]
    #: Each member's mean likeness to the group.
    typicality: list[float]


def group_sessions(sessions: Sequence[Terms]) -> list[Cluster]:
    """Largest first. Time and memory grow with the square of the count: 5,000 take about 200 MB."""
    if not sessions:
        return []
    vectors = _vectors(sessions)
    clusters = defaultdict(list)
    for at, label in enumerate(_labels(vectors)):
        clusters[label].append(at)
    parts = [part for members in clusters.values() for part in _by_errors(members, sessions)]
    return [_ordered(part, vectors) for part in sorted(parts, key=lambda part: (-len(part), part[0]))]


def as_one_group(sessions: Sequence[Terms]) -> Cluster:
    return _ordered(list(range(len(sessions))), _vectors(sessions))


def best_matches(groups: Sequence[Sequence[Terms]], known: Mapping[K, Sequence[Terms]]) -> list[K | None]:
    """For each group, the key of the examples most like it, if they are like enough to have been one group."""
    keys = [key for key, examples in known.items() if examples]
    if not groups or not keys:
        return [None] * len(groups)
    sets = [*groups, *(known[key] for key in keys)]
    means = _means([len(one) for one in sets]) @ _vectors([terms for one in sets for terms in one])
    others, matches = means[len(groups) :].T.tocsr(), list[K | None]()
    for start in range(0, len(groups), 256):
        for row in (means[start : min(start + 256, len(groups))] @ others).toarray():
            matches.append(keys[int(row.argmax())] if row.max() >= ALIKE else None)
    return matches


def _means(sizes: list[int]) -> Vectors:
    """The matrix that averages each run of rows."""
    shares = np.repeat(1 / np.array(sizes), sizes)
    return sparse.csr_array((shares, np.arange(len(shares)), np.cumsum([0, *sizes])))


def _vectors(sessions: Sequence[Terms]) -> Vectors:
    whole = _tf_idf([[*one.said, *one.deeds] for one in sessions])
    opening = _tf_idf([[*one.opening, *one.deeds] for one in sessions])
    return sparse.hstack([whole * (1 - _OPENING_SHARE) ** 0.5, opening * _OPENING_SHARE**0.5], format="csr")


def _tf_idf(documents: list[list[str]]) -> Vectors:
    """Unit rows. This is scikit-learn's sublinear TF-IDF, without that library's weight in every web process."""
    columns: dict[str, int] = {}
    rows = [Counter(columns.setdefault(term, len(columns)) for term in terms or [""]) for terms in documents]
    places = np.array([column for row in rows for column in row])
    rarity = 1 + np.log((1 + len(rows)) / (1 + np.bincount(places)))
    weights = (1 + np.log([count for row in rows for count in row.values()])) * rarity[places]
    starts = np.cumsum([0, *map(len, rows)])
    weights /= np.repeat(np.sqrt(np.add.reduceat(weights**2, starts[:-1])), np.diff(starts))
    return sparse.csr_array((weights, places, starts))


def _labels(vectors: Vectors) -> list[int]:
    count, columns = vectors.shape[0], vectors.T.tocsr()
    if count == 1:
        return [0]
    distances, filled = np.empty(count * (count - 1) // 2), 0
    for start in range(0, count, 256):
        for at, row in enumerate((vectors[start : start + 256] @ columns).toarray(), start):
            distances[filled : filled + count - at - 1] = np.maximum(1 - row[at + 1 :], 0)
            filled += count - at - 1
    return list(fcluster(linkage(distances, "average"), 1 - ALIKE, "distance"))


def _by_errors(members: list[int], sessions: Sequence[Terms]) -> list[list[int]]:
    """One decision covers a group, and a refund that broke is not the same fault as one that went through."""
    counts = Counter(sessions[at].failed for at in members)
    stories = {failed for failed, count in counts.items() if count >= _OWN_STORY}
    parts = defaultdict(list)
    for at in members:
        parts[sessions[at].failed if len(stories) > 1 and sessions[at].failed in stories else frozenset()].append(at)
    return list(parts.values())


def _ordered(members: list[int], vectors: Vectors) -> Cluster:
    rows = vectors[members]
    likeness = (rows @ rows.mean(axis=0)).round(6)
    order = np.argsort(-likeness, kind="stable")
    return Cluster([members[at] for at in order], [float(likeness[at]) for at in order])
