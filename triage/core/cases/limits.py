"""How much one case may hold.

These are checked where a case comes in, and not by its schema: a larger one that was stored still opens and runs.
"""

from triage.core.cases.case import CaseSpec
from triage.core.errors import InvalidInput
from triage.core.values import JsonObject

#: Call patterns, in all its checks together. Pairing them with calls takes time that grows with their square.
MAX_PATTERNS = 200
#: In any other list of the case or of its checks, apart from the conversation so far.
MAX_ITEMS = 1000


def check_lists(data: JsonObject) -> None:
    """For a case that has not been read yet, since reading a long list is itself slow."""
    lists = {key: value for key, value in data.items() if key != "input"}
    if isinstance(data.get("expect"), dict):
        lists |= {f"expect.{key}": value for key, value in data["expect"].items()}
    for name, items in lists.items():
        if isinstance(items, list) and len(items) > MAX_ITEMS:
            raise InvalidInput(f"{name}: it has {len(items):,} items, and may have {MAX_ITEMS:,}; split the case")


def check_patterns(case: CaseSpec) -> None:
    if (count := len(case.expect.patterns)) > MAX_PATTERNS:
        raise InvalidInput(f"expect: its checks name {count:,} calls, and may name {MAX_PATTERNS}; split the case")
