"""Reads the cases back out of a gate's reasons.

A reason is kept and sent as a sentence that names cases by id. Titles are never stored with it: they are a case's
text, and must go with a purge. So a screen takes the sentence apart, and looks the titles up.
"""

import re
from dataclasses import dataclass

_LEAD = re.compile(r"(?:The agent broke )?[\d,]+ (?:blocking case|house rule)[^:]*")
_MORE = re.compile(r"(?: and ([\d,]+ more)|; and (more))$")
_CASE = re.compile(r"([^\s,;]+)(?: \((in its variants?) [^()]+\))?(?:, |$)")
_JUMP = re.compile(r"([^\s,;]+), ([^;]+)(?:; |$)")
#: A report from elsewhere can give any text as a reason. None of ours is near this long.
_LONGEST = 3000


@dataclass(frozen=True)
class Reason:
    """Such as "7 blocking cases failed", the first five of them, and "2 more"."""

    lead: str
    #: Each case's id, and what else the sentence says of it.
    cases: tuple[tuple[str, str], ...] = ()
    more: str = ""


def read_reason(sentence: str) -> Reason:
    """A sentence that is not a list of cases comes back whole, as the lead."""
    lead, _, listing = sentence.removesuffix(".").partition(": ")
    if len(sentence) > _LONGEST or not listing or not _LEAD.fullmatch(lead):
        return Reason(sentence)
    more = ""
    if ending := _MORE.search(listing):
        listing, more = listing[: ending.start()], ending[1] or ending[2]
    item = _JUMP if lead.endswith("baseline") else _CASE
    cases = []
    at = 0
    while at < len(listing):
        found = item.match(listing, at)
        if found is None:
            return Reason(sentence)
        cases.append((found[1], found[2] or ""))
        at = found.end()
    return Reason(lead, tuple(cases), more)
