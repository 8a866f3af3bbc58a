"""Calls with their place in a conversation, so that a pattern's `when` can ask what came before."""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, fields

from triage.core.transcript import Call, Message
from triage.core.values import MISSING, Json, at_path

_CALL_FIELDS = [one.name for one in fields(Call)]


class History:
    """The calls of one conversation. Each kind of look-up is indexed once, so a long conversation stays cheap."""

    def __init__(self, messages: Iterable[Message]) -> None:
        self.calls: list[Call] = []
        self._indexes: dict[tuple[str, ...], dict[Hashable, list[int]]] = {}
        for message in messages:
            earlier = len(self.calls)
            for call in message.calls:
                own = {name: getattr(call, name) for name in _CALL_FIELDS}
                self.calls.append(PlacedCall(**own, history=self, earlier=earlier))

    def latest(self, tool: str, same: Sequence[str], args: Json, among_first: int) -> Call | None:
        wanted = _values_of(args, same)
        if wanted is None:
            return None
        positions = self._index(tool, same).get(wanted, [])
        count = bisect_left(positions, among_first)
        return self.calls[positions[count - 1]] if count else None

    def _index(self, tool: str, same: Sequence[str]) -> dict[Hashable, list[int]]:
        key = (tool, *same)
        if key not in self._indexes:
            index = self._indexes[key] = {}
            for position, call in enumerate(self.calls):
                if call.tool == tool and not call.failed and not call.no_fixture:
                    index.setdefault(_values_of(call.args, same), []).append(position)
        return self._indexes[key]


@dataclass(frozen=True, slots=True, kw_only=True)
class PlacedCall(Call):
    history: History = field(compare=False, repr=False)
    #: How many calls the messages before its own hold.
    earlier: int


def look_up_before(call: Call, tool: str, same: Sequence[str]) -> Call | None:
    """The latest call to `tool` in an earlier message that did not fail, and agrees with `call` in `same`.

    Nothing is known to come before a call that was not taken from a `History`.
    """
    if not isinstance(call, PlacedCall):
        return None
    return call.history.latest(tool, same, call.args, call.earlier)


def placed_after(earlier: Iterable[Call], call: Call) -> Call:
    """The call as it would stand in a message of its own, after those."""
    messages = [Message("assistant", calls=tuple(earlier)), Message("assistant", calls=(call,))]
    return History(messages).calls[-1]


def _values_of(args: Json, paths: Sequence[str]) -> Hashable | None:
    """None if one is left out: two calls that both lack an id are not thereby about the same thing."""
    values = [at_path(args, path) for path in paths]
    if any(value is MISSING for value in values):
        return None
    return _comparable(values)


def _comparable(value: Json) -> Hashable:
    """Equal for exactly those values that `values.same` finds equal."""
    if isinstance(value, dict):
        return frozenset((key, _comparable(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(_comparable(item) for item in value)
    return isinstance(value, bool), value
