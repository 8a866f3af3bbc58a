"""Names made from titles."""

import re
import unicodedata
from collections.abc import Container
from itertools import chain, count


def suggest_id(title: str, fallback: str = "case") -> str:
    """A readable id, short enough to say in a meeting."""
    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower().replace("'", "")
    return "-".join(re.findall(r"[a-z0-9]+", letters)[:7])[:45].strip("-") or fallback


def first_free(wanted: str, taken: Container[str]) -> str:
    """`wanted`, or the first of `wanted-2`, `wanted-3`... that is not taken."""
    return next(name for name in chain([wanted], (f"{wanted[:90]}-{n}" for n in count(2))) if name not in taken)
