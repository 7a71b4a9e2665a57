"""What a process function sees of its keys: their state and timers, the time, and its outputs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, SupportsInt

from transom._worker.failures import Misuse
from transom._worker.keytimers import KeyTimers
from transom._worker.pickling import load, save
from transom._worker.results import Output
from transom.functions import OutputTag
from transom.process import KeyedCoProcessFunction, TimeDomain, TimerService
from transom.state import KeyedStore

_NO_KEY = object()


class _SlotStore(KeyedStore):
    scope: int


class ProcessContext(KeyedCoProcessFunction.OnTimerContext, TimerService):
    """One object serves every call. The scope of its store is the current slot."""

    def __init__(self, main: Output, sides: dict[str, Output]) -> None:
        self.main, self.sides = main, sides
        self.now = 0
        self.store = _SlotStore(self.current_processing_time)
        self.by_watermark, self.by_clock = KeyTimers(), KeyTimers()
        self._keys: list[Any] = []
        # The step's watermarks, and the index of the one that holds.
        self.watermarks: list[int] = []
        self.passed = 0
        # These describe the call: its number in the step, its time, the order of its timers, and a timer's kind.
        self.call = self.order = 0
        self.time: int | None = None
        self.domain = TimeDomain.EVENT_TIME

    def get_current_key(self) -> Any:
        return self._keys[self.store.scope]

    def timestamp(self) -> int | None:
        return self.time

    def timer_service(self) -> TimerService:
        return self

    def time_domain(self) -> TimeDomain:
        return self.domain

    def output(self, tag: OutputTag, value: Any) -> None:
        if tag.tag_id in self.sides:
            self.sides[tag.tag_id].write(value, self.call)

    def current_processing_time(self) -> int:
        return self.now

    def current_watermark(self) -> int:
        return self.watermarks[self.passed]

    def register_event_time_timer(self, timestamp: int) -> None:
        self.by_watermark.add(self.store.scope, timestamp if type(timestamp) is int else _whole(timestamp), self.order)

    def register_processing_time_timer(self, timestamp: int) -> None:
        self.by_clock.add(self.store.scope, _whole(timestamp), self.order)

    def delete_event_time_timer(self, timestamp: int) -> None:
        self.by_watermark.delete(self.store.scope, timestamp if type(timestamp) is int else _whole(timestamp))

    def delete_processing_time_timer(self, timestamp: int) -> None:
        self.by_clock.delete(self.store.scope, _whole(timestamp))

    def reserve(self, slots: int) -> None:
        self._keys += [_NO_KEY] * (slots - len(self._keys))
        self.by_watermark.reserve(slots)
        self.by_clock.reserve(slots)

    def open(self, slots: Iterable[int], keys: Iterable[Any]) -> None:
        for slot, key in zip(slots, keys):
            self._keys[slot] = key

    def free(self, slot: int) -> None:
        """It has nothing left, unless a replaced worker's function has done otherwise than the first time."""
        self._keys[slot] = _NO_KEY
        self.store.drop(slot)
        self.by_watermark.clear(slot)
        self.by_clock.clear(slot)

    def empty_among(self, slots: Iterable[int]) -> list[int]:
        cells, by_watermark, by_clock = self.store._cells, self.by_watermark.own, self.by_clock.own
        return [slot for slot in slots if slot not in cells and by_watermark[slot] is None and by_clock[slot] is None]

    def save(self, slot: int) -> bytes:
        """The tuple is part of the stored format. It has the key for a worker that replaces this one."""
        key = self._keys[slot]
        if key is _NO_KEY:
            return b""
        return save((key, self.store.export(slot), self.by_watermark.export(slot), self.by_clock.export(slot)))

    def load(self, slot: int, blob: bytes) -> None:
        self._keys[slot], state, by_watermark, by_clock = load(blob)
        self.store.adopt(slot, state)
        self.by_watermark.adopt(slot, by_watermark)
        self.by_clock.adopt(slot, by_clock)


def _whole(time: Any) -> int:
    if type(time) is int or isinstance(time, SupportsInt):  # The first test is far quicker.
        return int(time)
    advice = "; ctx.timestamp() is None if the rows have no event time" if time is None else ""
    raise Misuse(f"a timer's time is a number of epoch milliseconds, and this one is {time!r}{advice}")
