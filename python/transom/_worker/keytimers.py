"""The timers of a process function's keys, for one kind of time.

A timer is one integer, of its time, its order and its slot, which sorts as it should and takes little memory.
"""

from __future__ import annotations

import zlib
from array import array
from bisect import bisect_left, bisect_right
from heapq import heapify, heappop, heappush
from typing import Union

TIME_SHIFT, ORDER_SHIFT = 96, 32
SLOT_MASK, ORDER_MASK = (1 << 32) - 1, (1 << 64) - 1
LEAST_TIME, GREATEST_TIME = -(2**63), 2**63 - 1
NEVER = 1 << 200

_FEWEST_TO_COMPACT = 64
_BLOCK = 512


def last_until(time: int, order: int = ORDER_MASK) -> int:
    """The greatest timer of a time and an order."""
    return time << TIME_SHIFT | order << ORDER_SHIFT | SLOT_MASK


def rank_of(timer: int) -> tuple[int, int]:
    """Its time and its order."""
    return timer >> TIME_SHIFT, timer >> ORDER_SHIFT & ORDER_MASK


class _Several:
    """The times of one slot, ascending, and their orders. They lie in blocks, so that a change moves few of them."""

    __slots__ = ("bounds", "orders", "times")

    def __init__(self, time: int, order: int) -> None:
        # No block is empty, and bounds has the least time that each but the first may hold.
        self.times, self.orders = [array("q", (time,))], [array("q", (order,))]
        self.bounds: list[int] = []

    def add(self, time: int, order: int) -> bool:
        """False if there is one for that time."""
        block, at, is_set = self._find(time)
        if is_set:
            return False
        self.times[block].insert(at, time)
        self.orders[block].insert(at, order)
        if len(self.times[block]) == 2 * _BLOCK:
            self.bounds.insert(block, self.times[block][_BLOCK])
            for blocks in (self.times, self.orders):
                blocks[block : block + 1] = blocks[block][:_BLOCK], blocks[block][_BLOCK:]
        return True

    def delete(self, time: int) -> bool:
        """False if there is none for that time."""
        block, at, is_set = self._find(time)
        if is_set:
            del self.times[block][at], self.orders[block][at]
        if not self.times[block]:
            del self.times[block], self.orders[block]
            if self.bounds:
                del self.bounds[max(block - 1, 0)]
        return is_set

    def _find(self, time: int) -> tuple[int, int, bool]:
        """The block of a time, its place in that, and whether it is there."""
        block = bisect_right(self.bounds, time)
        times = self.times[block]
        at = bisect_left(times, time)
        return block, at, at < len(times) and times[at] == time


_Own = Union[int, _Several, None]
# The stored form of a slot's timers: the time and the order of one, or the times and then the orders of several,
# in 64 bits each and compressed.
_Exported = Union[tuple[int, int], bytes, None]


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
        if time > GREATEST_TIME:  # It would never be due.
            return
        if time < LEAST_TIME:
            time = LEAST_TIME
        timer, own = time << TIME_SHIFT | order << ORDER_SHIFT | slot, self.own[slot]
        if own is None:
            self.own[slot] = timer
        else:
            if isinstance(own, int):
                if own >> TIME_SHIFT == time:
                    return
                own = self.own[slot] = _Several(*rank_of(own))
            if not own.add(time, order):
                return
        self.count += 1
        entry = self._entries[slot]
        if entry is None or timer < entry:
            self._enter(slot, timer)

    def delete(self, slot: int, time: int) -> None:
        own = self.own[slot]
        if time < LEAST_TIME:
            time = LEAST_TIME
        if isinstance(own, int):
            if own >> TIME_SHIFT == time:
                self.own[slot] = None
                self.count -= 1
        elif own is not None and own.delete(time):
            self.count -= 1
            if not own.times:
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

    def export(self, slot: int) -> _Exported:
        own = self.own[slot]
        if isinstance(own, _Several):
            packer = zlib.compressobj(level=1, wbits=9, memLevel=4)  # A small one starts quickly.
            return packer.compress(b"".join(own.times + own.orders)) + packer.flush()
        return None if own is None else rank_of(own)

    def adopt(self, slot: int, exported: _Exported) -> None:
        numbers = array("q", zlib.decompress(exported) if isinstance(exported, bytes) else exported or ())
        for time, order in zip(numbers, numbers[len(numbers) // 2 :]):
            self.add(slot, time, order)

    def clear(self, slot: int) -> None:
        own = self.own[slot]
        if own is not None:
            self.count -= 1 if isinstance(own, int) else sum(map(len, own.times))
            self.own[slot] = None

    def _first(self, slot: int) -> int | None:
        own = self.own[slot]
        if isinstance(own, _Several):
            return own.times[0][0] << TIME_SHIFT | own.orders[0][0] << ORDER_SHIFT | slot
        return own

    def _enter(self, slot: int, timer: int) -> None:
        self._entries[slot] = timer
        heappush(self._queue, timer)
        if len(self._queue) > 2 * len(self._entries) + _FEWEST_TO_COMPACT:
            self._queue = [entry for entry in self._entries if entry is not None]
            heapify(self._queue)
        self.earliest = self._queue[0] >> TIME_SHIFT
