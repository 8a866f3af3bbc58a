"""Whether an argument's value came from an earlier result."""

from triage.core.cases.expect import ArgsFrom
from triage.core.cases.sentences import show
from triage.core.text import Edges, found, shorten
from triage.core.transcript import Call
from triage.core.values import Json, as_number, as_text, at_path, is_number, is_present, leaves, same


class Supply:
    """What one rule's source has returned so far. Each result is read once, and only if a call needs it."""

    def __init__(self, rule: ArgsFrom) -> None:
        self._rule = rule
        self._unread: list[Json] = []
        self._texts: set[str] = set()
        self._values: list[Json] = []

    def add(self, call: Call) -> None:
        if call.tool == self._rule.source and call.failed is False:
            self._unread.append(call.result)

    def fault_in(self, call: Call) -> str | None:
        rule = self._rule
        value = at_path(call.args, rule.path)
        if rule.at is not None and is_present(value):
            return self._unequal(value, rule.at)
        values = list(leaves(value))
        if not values or not all(map(is_present, values)):
            return f"It called {rule.tool} with no {rule.path}."
        self._texts.update(as_text(leaf) for leaf in leaves(self._unread, keys=True))
        self._unread.clear()
        for one in values:
            if not self._mentions(as_text(one)):
                return f"{self._gave(one)}, which {rule.source} had not returned."
        return None

    def _mentions(self, wanted: str) -> bool:
        return wanted in self._texts or any(found(wanted, text, Edges.WHOLE_WORDS) for text in self._texts)

    def _unequal(self, value: Json, at: str) -> str | None:
        for result in self._unread:
            if is_present(there := at_path(result, at)):
                self._values.append(there)
        self._unread.clear()
        if any(_equal(value, there) for there in reversed(self._values)):
            return None
        source, what = self._rule.source, at or "answer"
        if not self._values:
            return f"{self._gave(value)}, but {source} had returned no {what}."
        return f"{self._gave(value)}, but the {what} from {source} was {shorten(show(self._values[-1]))}."

    def _gave(self, value: Json) -> str:
        return f"It gave {self._rule.tool} the {self._rule.path} {shorten(show(value))}"


def _equal(given: Json, returned: Json) -> bool:
    """One tool may return "12.50" where another takes 12.5, and the agent has no say in that."""
    if is_number(given) != is_number(returned):
        return as_number(given) == as_number(returned)
    return same(given, returned)
