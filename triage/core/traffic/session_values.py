"""The values that a session's calls were given and returned, to offer for an argument of the same name."""

from collections import defaultdict
from collections.abc import Sequence

from triage.core.transcript import Call
from triage.core.values import Json, as_text, is_number

_MOST_OFFERED = 20


class SessionValues:
    def __init__(self, calls: Sequence[Call]) -> None:
        self._latest_first = list(reversed(calls))
        self._by_name: dict[str, list[Json]] = defaultdict(list)
        for call in self._latest_first:
            self._add("", call.args)
            self._add("", call.result)

    def _add(self, name: str, value: Json) -> None:
        if isinstance(value, dict):
            for key, item in value.items():
                self._add(key, item)
        elif isinstance(value, list):
            for item in value:
                self._add(name, item)
        elif is_number(value) or (isinstance(value, str) and value.strip()):
            self._by_name[name.removesuffix("s")].append(value)

    def named(self, name: str) -> list[str]:
        """The latest first. `order_ids` and `order_id` are one name."""
        values = self._by_name.get(name.removesuffix("s"), [])
        return list(dict.fromkeys(map(as_text, values)))[:_MOST_OFFERED]

    def likeliest(self, name: str) -> Json:
        """What the latest call was given under this name, or else the only such value. None if there is neither."""
        for call in self._latest_first:
            if isinstance(call.args, dict) and name in call.args:
                return call.args[name]
        values = self.named(name)
        return values[0] if len(values) == 1 else None
