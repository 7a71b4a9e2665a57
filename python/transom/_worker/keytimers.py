"""The timers of a process function's keys, for one kind of time.

A timer is one integer, of its time, its order and its slot, which sorts as it should and takes little memory.
"""

from __future__ import annotations

from heapq import heapify, heappop, heappush
from typing import Union

TIME_SHIFT, ORDER_SHIFT = 96, 32
SLOT_MASK, ORDER_MASK = (1 << 32) - 1, (1 << 64) - 1
NEVER = 1 << 200

_FEWEST_TO_COMPACT = 64


def last_until(time: int, order: int = ORDER_MASK) -> int:
    """The greatest timer of a time and an order."""
    return time << TIME_SHIFT | order << ORDER_SHIFT | SLOT_MASK


def rank_of(timer: int) -> tuple[int, int]:
    """Its time and its order."""
    return timer >> TIME_SHIFT, timer >> ORDER_SHIFT & ORDER_MASK


class _Several:
    """Those of one slot, by time. The heap may also have some that are deleted."""

    __slots__ = ("by_time", "heap")

    def __init__(self, timer: int) -> None:
        self.by_time, self.heap = {timer >> TIME_SHIFT: timer}, [timer]

    def add(self, time: int, timer: int) -> None:
        self.by_time[time] = timer
        heappush(self.heap, timer)
        if len(self.heap) > 2 * len(self.by_time) + _FEWEST_TO_COMPACT:
            self.heap = sorted(self.by_time.values())

    def first(self) -> int:
        heap = self.heap
        while self.by_time.get(heap[0] >> TIME_SHIFT) != heap[0]:
            heappop(heap)
        return heap[0]


_Own = Union[int, _Several, None]


class KeyTimers:
    """The queue has an entry for each slot that is no later than its first timer, so putting one off moves nothing."""

    def __init__(self) -> None:
        self.count = 0
        # No timer is due before this time.
        self.earliest = NEVER
        # These two are by slot.
        self.own: list[_Own] = []
        self._entries: list[int | None] = []
        self._queue: list[int] = []

    def reserve(self, slots: int) -> None:
        more = [None] * (slots - len(self.own))
        self.own += more
        self._entries += more

    def add(self, slot: int, time: int, order: int) -> None:
        timer, own = time << TIME_SHIFT | order << ORDER_SHIFT | slot, self.own[slot]
        if own is None:
            self.own[slot] = timer
        else:
            if isinstance(own, int):
                if own >> TIME_SHIFT == time:
                    return
                own = self.own[slot] = _Several(own)
            elif time in own.by_time:
                return
            own.add(time, timer)
        self.count += 1
        entry = self._entries[slot]
        if entry is None or timer < entry:
            self._enter(slot, timer)

    def delete(self, slot: int, time: int) -> None:
        own = self.own[slot]
        if isinstance(own, int):
            if own >> TIME_SHIFT == time:
                self.own[slot] = None
                self.count -= 1
        elif own is not None and own.by_time.pop(time, None) is not None:
            self.count -= 1
            if not own.by_time:
                self.own[slot] = None

    def take(self, last: int) -> int | None:
        """Remove the first timer, unless it follows the one that `last_until` gave."""
        while self._queue and self._queue[0] <= last:
            entry = heappop(self._queue)
            self.earliest = self._queue[0] >> TIME_SHIFT if self._queue else NEVER
            slot = entry & SLOT_MASK
            if self._entries[slot] != entry:  # An earlier one has taken its place.
                continue
            self._entries[slot] = None
            first = self._first(slot)
            is_timer = first == entry
            if is_timer:
                self.delete(slot, entry >> TIME_SHIFT)
                first = self._first(slot)
            if first is not None:
                self._enter(slot, first)
            if is_timer:
                return entry
        return None

    def export(self, slot: int) -> list[tuple[int, int]]:
        """The time and the order of each of a slot's timers."""
        own = self.own[slot]
        timers = () if own is None else (own,) if isinstance(own, int) else own.by_time.values()
        return list(map(rank_of, timers))

    def _first(self, slot: int) -> int | None:
        own = self.own[slot]
        return own.first() if isinstance(own, _Several) else own

    def _enter(self, slot: int, timer: int) -> None:
        self._entries[slot] = timer
        heappush(self._queue, timer)
        if len(self._queue) > 2 * len(self._entries) + _FEWEST_TO_COMPACT:
            self._queue = [entry for entry in self._entries if entry is not None]
            heapify(self._queue)
        self.earliest = self._queue[0] >> TIME_SHIFT
