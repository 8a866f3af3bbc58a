"""Ids such as `ann_lee_1241` that are only typed. `gift_card_1241` has the same shape, so the words must tell."""

import re
from collections.abc import Iterator, Set

from triage.core.redaction.hits import BETWEEN
from triage.core.redaction.name_cues import message_before
from triage.core.redaction.typed_names import NOT_IN_A_NAME, is_given_name
from triage.core.redaction.vocabulary import ORDINARY

_TAIL = re.compile(r"[._-](?P<last>[^\W\d_]{2,20}+)[._-]?\d{2,}+(?![^\W_])")
#: Read backwards from the first separator.
_HEAD = re.compile(r"[^\W\d_]{2,20}(?!\w)")
_SAYS_USER_ID = re.compile(
    r"\b(?:(?:user|customer|member|account|profile|my)[ _-]?id|user ?name|login|my (?:account|profile|handle))\b"
)
_SAYS_OTHER_ID = re.compile(
    r"\b(?:(?!user|customer|member|account|profile|my|the|your)\w+ (?:id|code|number)"
    r"|item|product|sku|order|coupon|file|table|model|branch|job|template)\W+(?:is\W+)?\Z"
)
#: The layout that is taken for a person's with nothing else to go by. A year at the end suggests a file or an offer.
_USUAL = re.compile(r"[^\W\d_]{3,}_[^\W\d_]{2,}_(?!20[0-4]\d$)\d{3,6}")


def typed_ids(text: str, folded: str, known: Set[str], references: Set[str]) -> Iterator[str]:
    """Those made of a name that is not `known` yet."""
    ruled_out = set()
    for tail in _TAIL.finditer(folded):
        last = tail["last"]
        if last in NOT_IN_A_NAME and last not in ORDINARY:
            continue
        head = _HEAD.match(folded[max(tail.start() - 22, 0) : tail.start()][::-1])
        first = head[0][::-1] if head else ""
        if not first or first in NOT_IN_A_NAME or (first in known and last in known):
            continue
        start, end = tail.start() - len(first), tail.end()
        if text[start:end] in references or (first, last) in ruled_out:
            continue
        if is_given_name(first):
            yield folded[start:end]
        elif _is_a_persons(folded, start, end, is_everyday=first in ORDINARY):
            if f" {first} " in text and f" {last} " in text:
                ruled_out.add((first, last))
            else:
                yield folded[start:end]


def _is_a_persons(folded: str, start: int, end: int, *, is_everyday: bool) -> bool:
    """By the words before it, by a message before that asked for one, or by its usual layout within a sentence."""
    here = folded[max(start - 60, 0) : start].rpartition(BETWEEN)[2]
    if _SAYS_OTHER_ID.search(here):
        return False
    question = message_before(folded, start)
    if _SAYS_USER_ID.search(here) or (" " in question and _SAYS_USER_ID.search(question)):
        return True
    in_a_sentence = here.rstrip("*`(").endswith((" ", "\n")) or (not here and folded.startswith((" ", ", "), end))
    return in_a_sentence and not is_everyday and _USUAL.fullmatch(folded, start, end) is not None
