"""The state and the timers of a trigger's windows, and the context through which it reaches them."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from transom._worker import worker_pb2 as pb
from transom._worker.failures import Misuse
from transom._worker.pickling import load, save
from transom._worker.triggertimers import (
    BEGINNING_OF_TIME,
    END_OF_TIME,
    EVENT_TIME,
    PROCESSING_TIME,
    LiveWindow,
    TimerQueue,
)
from transom.metrics import MetricGroup
from transom.state import (
    AggregatingState,
    AggregatingStateDescriptor,
    KeyedStore,
    ListState,
    ListStateDescriptor,
    MapState,
    MapStateDescriptor,
    ReducingState,
    ReducingStateDescriptor,
    StateDescriptor,
    ValueState,
    ValueStateDescriptor,
)
from transom.triggers import Trigger
from transom.window import GlobalWindow, TimeWindow

_HANDLES: dict[type, Any] = {
    ValueStateDescriptor: ValueState,
    ReducingStateDescriptor: ReducingState,
    AggregatingStateDescriptor: AggregatingState,
    ListStateDescriptor: ListState,
    MapStateDescriptor: MapState,
}


class TriggerContext(Trigger.OnMergeContext):
    """A call is about the window that is the scope of `store`."""

    def __init__(self, request: pb.OpenTrigger, metrics: MetricGroup) -> None:
        self.watermark, self.now = BEGINNING_OF_TIME, 0
        # Numbers the last event at which timers rang, so that it can tell which of them it has set itself.
        self.occasion = -1
        self.windows: dict[int, LiveWindow] = {}
        self.store = KeyedStore(self.get_current_processing_time)
        # The sessions that the window replaces, during on_merge.
        self.merged: Sequence[LiveWindow] = ()
        self.is_global = request.windows == pb.OpenAggregate.GLOBAL
        self.by_watermark, self.by_clock = TimerQueue(self.windows), TimerQueue(self.windows)
        # Where the watermark follows the clock, it rings all the timers. None then overtakes a row.
        self._queues = (self.by_watermark, self.by_watermark if request.by_clock else self.by_clock)
        self.drop_domain = PROCESSING_TIME if request.by_clock else EVENT_TIME
        self._lateness, self._metrics = request.lateness, metrics

    @property
    def timer_count(self) -> int:
        """Leaves out those that drop windows."""
        return self.by_watermark.count + self.by_clock.count - (0 if self.is_global else len(self.windows))

    def open_window(self, slot: int, start: int, end: int, order: int) -> LiveWindow:
        if slot in self.windows:
            self.forget(self.windows[slot])
        window = self.windows[slot] = LiveWindow(
            slot, GlobalWindow() if self.is_global else TimeWindow(start, end), order
        )
        if not self.is_global:
            window.dropped_at = min(end - 1 + self._lateness, END_OF_TIME)
            self.by_watermark.add(window, self.drop_domain, window.dropped_at)
        return window

    def forget(self, window: LiveWindow) -> None:
        """End a window's state and timers, and free its slot unless another window has taken it."""
        self.store.drop(window)
        for domain, queue in enumerate(self._queues):
            queue.remove_all(window, domain)
        if self.windows.get(window.slot) is window:
            del self.windows[window.slot]

    def is_blank(self, window: LiveWindow) -> bool:
        return not window.has_timers and window not in self.store._cells

    def save_window(self, slot: int) -> bytes:
        window = self.windows.get(slot)
        if window is None:
            return b""
        bounds = window.bounds
        start, end = (bounds.start, bounds.end) if isinstance(bounds, TimeWindow) else (0, 0)
        times = [list(timers) for timers in window.timers]
        # Under another lateness, the timer that would have dropped the window goes on as one of the trigger's.
        if window.dropped_at is not None and not window.hears_drop:
            times[self.drop_domain].remove(window.dropped_at)
        return save((start, end, window.order, window.hears_drop, times, self.store.export(window)))

    def load_window(self, slot: int, blob: bytes) -> None:
        if not blob:
            return
        start, end, order, hears_drop, times, state = load(blob)
        self.store.scope = window = self.open_window(slot, start, end, order)
        self.store.adopt(window, state)
        for domain, own in enumerate(times):
            for time in own:
                self._register(domain, time)
        window.hears_drop = hears_drop

    def get_current_processing_time(self) -> int:
        return self.now

    def get_current_watermark(self) -> int:
        return self.watermark

    def get_metric_group(self) -> MetricGroup:
        return self._metrics

    def get_partitioned_state(self, state_descriptor: StateDescriptor) -> Any:
        for kind in type(state_descriptor).__mro__:
            if kind in _HANDLES:
                return _HANDLES[kind](self.store, state_descriptor)
        raise Misuse(f"get_partitioned_state needs a state descriptor, not {type(state_descriptor).__name__}")

    def merge_partitioned_state(self, state_descriptor: StateDescriptor) -> None:
        if isinstance(state_descriptor, ListStateDescriptor):
            items = ListState[Any](self.store, state_descriptor)
            for part in self._take_merged(items, items.get):
                items.add_all(part)
        elif isinstance(state_descriptor, ReducingStateDescriptor):
            reduction = ReducingState[Any](self.store, state_descriptor)
            for part in self._take_merged(reduction, reduction.get):
                reduction.add(part)
        elif isinstance(state_descriptor, AggregatingStateDescriptor):
            accumulator = ValueState[Any](self.store, state_descriptor)
            for part in self._take_merged(accumulator, accumulator.value):
                so_far = accumulator.value()
                accumulator.update(part if so_far is None else state_descriptor.get_agg_function().merge(so_far, part))
        else:
            kind = type(state_descriptor).__name__
            raise Misuse(f"the state of a {kind} cannot be merged; use a list, reducing or aggregating state")

    def register_event_time_timer(self, time: int) -> None:
        self._register(EVENT_TIME, time)

    def register_processing_time_timer(self, time: int) -> None:
        self._register(PROCESSING_TIME, time)

    def delete_event_time_timer(self, time: int) -> None:
        self._delete(EVENT_TIME, time)

    def delete_processing_time_timer(self, time: int) -> None:
        self._delete(PROCESSING_TIME, time)

    def _register(self, domain: int, time: int) -> None:
        window: Any = self.store.scope
        if time == window.dropped_at and domain == self.drop_domain:
            window.hears_drop = True
        elif time not in window.timers[domain]:
            self._queues[domain].add(window, domain, _milliseconds(time), self.occasion)

    def _delete(self, domain: int, time: int) -> None:
        window: Any = self.store.scope
        if time == window.dropped_at and domain == self.drop_domain:
            window.hears_drop = False
        else:
            self._queues[domain].remove(window, domain, time)

    def _take_merged(self, handle: Any, read: Any) -> list[Any]:
        """What a handle holds in each of the merged sessions, which lose it."""
        target, parts = self.store.scope, []
        for earlier in self.merged:
            self.store.scope = earlier
            parts.append(read())
            handle.clear()
        self.store.scope = target
        return [part for part in parts if part is not None]


def _milliseconds(time: Any) -> int:
    try:
        whole = int(time) if isinstance(time, float) and time.is_integer() else operator.index(time)
    except TypeError:
        raise Misuse(f"a timer's time must be a whole number of milliseconds, not {time!r}") from None
    if not BEGINNING_OF_TIME <= whole <= END_OF_TIME:
        raise Misuse(f"a timer's time must fit in 64 bits, and {whole} does not")
    return whole
