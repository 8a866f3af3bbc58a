"""Maximum bipartite matching, grown one item at a time."""

from collections import deque
from collections.abc import Iterable, Sequence


class Matching:
    """Gives each added item a slot of its own, moving earlier items where that makes room."""

    def __init__(self) -> None:
        self.item_in: dict[int, int] = {}
        self._slot_of: dict[int, int] = {}
        self._options: dict[int, Sequence[int]] = {}

    def add(self, item: int, slots: Sequence[int]) -> bool:
        """Place `item` in one of `slots`. False if no arrangement has room for it."""
        self._options[item] = slots
        wanted_by: dict[int, int] = {}
        waiting = deque([item])
        while waiting:
            mover = waiting.popleft()
            for slot in self._options[mover]:
                if slot in wanted_by:
                    continue
                wanted_by[slot] = mover
                if slot not in self.item_in:
                    self._shift_into(slot, wanted_by)
                    return True
                waiting.append(self.item_in[slot])
        return False

    def _shift_into(self, free: int, wanted_by: dict[int, int]) -> None:
        slot: int | None = free
        while slot is not None:
            mover = wanted_by[slot]
            left = self._slot_of.get(mover)
            self.item_in[slot], self._slot_of[mover] = mover, slot
            slot = left


def all_placed(options: Iterable[Sequence[int]]) -> bool:
    """Whether each item can have a different one of its slots."""
    matching = Matching()
    return all(matching.add(item, slots) for item, slots in enumerate(options))
