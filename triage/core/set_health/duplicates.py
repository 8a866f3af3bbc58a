"""Near-duplicates: cases with the same checks and nearly the same words, numbers aside.

MinHash over three-letter runs picks a bounded number of candidates for each case, so the work grows with
the number of cases and not with its square. Every pair that is reported has been compared exactly.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from triage.core.cases.case import WEIGHTS, CaseSpec
from triage.core.text import normalise, overlap
from triage.core.values import Json, digest, map_leaves

ALIKE = 0.7
_BANDS, _ROWS, _KEPT_A_BAND, _COMPARED = 16, 3, 16, 8
_NUMBER, _PUNCTUATION = re.compile(r"\d+"), re.compile(r"[\s.,;:!?'\"()-]+")


@dataclass(frozen=True, slots=True, eq=False)
class Sketch:
    id: int
    #: Only cases that agree on this are compared.
    frame: str
    #: What the agent must answer, and what the user said before that.
    request: str
    earlier: str
    #: Of two alike, the one with the lower rank is the one to keep.
    rank: tuple[bool, int, int]
    #: What the simulated user can go on to say.
    replies: str = ""

    @classmethod
    def of(cls, pk: int, case: CaseSpec) -> Self:
        *earlier, last = [message.text for message in case.messages if message.role == "user"]
        answers = sorted({(fixture.tool, "error" in fixture.to_json()) for fixture in case.fixtures})
        files = [attachment.to_json() for attachment in case.attachments]
        # A user who agrees, one who refuses and one who never replies put the agent to different tests.
        otherwise, replies = None, []
        if user := case.simulated_user:
            otherwise, replies = _plain([user.otherwise]), [answer.says for answer in user.answers]
            if user.played_by == "model":
                replies.append(user.goal)
        frame = digest([map_leaves(case.expect.to_json(), _without_numbers), [*map(list, answers)], files, otherwise])
        rank = (not case.safety, -WEIGHTS[case.severity], pk)
        return cls(pk, frame, _plain([last, *case.follow_ups]), _plain(earlier), rank, _plain(replies))


@dataclass(frozen=True)
class DuplicatePair:
    repeat: int
    original: int
    likeness: float


def _without_numbers(leaf: Json) -> Json:
    return _NUMBER.sub("0", leaf) if isinstance(leaf, str) else leaf


def _plain(texts: list[str]) -> str:
    return _PUNCTUATION.sub(" ", _NUMBER.sub("0", normalise(" ".join(texts)))).strip()


def _runs(text: str) -> set[str]:
    padded = f" {text} "
    return {padded[at : at + 3] for at in range(max(len(text), 1))}


def _mixed(number: int) -> int:
    return (number * 0x9E3779B97F4A7C15 >> 34) & 0x3FFFFFFF


_SALTS = [_mixed(zlib.crc32(bytes([number]))) for number in range(_BANDS * _ROWS)]


def _bands(runs: set[str]) -> list[int]:
    hashes = [_mixed(zlib.crc32(run.encode())) for run in runs]
    least = [min(map(salt.__xor__, hashes)) for salt in _SALTS]
    return [hash((at, *least[at : at + _ROWS])) for at in range(0, len(least), _ROWS)]


def near_duplicates(sketches: Iterable[Sketch]) -> list[DuplicatePair]:
    """An original is never itself a repeat, so retiring every repeat leaves one case of each kind."""
    frames: dict[str, list[Sketch]] = defaultdict(list)
    for sketch in sorted(sketches, key=lambda one: one.rank):
        frames[sketch.frame].append(sketch)
    return [pair for alike in frames.values() if len(alike) > 1 for pair in _pairs(alike)]


def _pairs(sketches: list[Sketch]) -> Iterator[DuplicatePair]:
    originals: dict[int, tuple[Sketch, ...]] = {}
    for sketch in sketches:
        runs = _runs(sketch.request)
        bands = _bands(runs)
        if pair := _closest(sketch, runs, Counter(one for band in bands for one in originals.get(band, ()))):
            yield pair
        else:
            originals |= {band: (*originals.get(band, ()), sketch)[-_KEPT_A_BAND:] for band in bands}


def _closest(sketch: Sketch, runs: set[str], shared_bands: Counter[Sketch]) -> DuplicatePair | None:
    own = (runs, _runs(sketch.earlier), _runs(sketch.replies))
    pairs = []
    for one, _ in shared_bands.most_common(_COMPARED):
        theirs = map(_runs, (one.request, one.earlier, one.replies))
        pairs.append(DuplicatePair(sketch.id, one.id, min(map(overlap, own, theirs))))
    return max((pair for pair in pairs if pair.likeness >= ALIKE), key=lambda pair: pair.likeness, default=None)
