"""PyFlink's `Trigger`, which decides when a window fires, and the triggers that it comes with."""

from __future__ import annotations

import operator
from enum import Enum
from typing import TYPE_CHECKING, Any, TypeVar

from transom._base import Subscriptable, Value, default, missing
from transom._descriptors import ReducingStateDescriptor, StateDescriptor

if TYPE_CHECKING:
    from transom.metrics import MetricGroup
    from transom.time import Duration, Time

__all__ = [
    "ContinuousEventTimeTrigger",
    "ContinuousProcessingTimeTrigger",
    "CountTrigger",
    "EventTimeTrigger",
    "NeverTrigger",
    "ProcessingTimeTrigger",
    "PurgingTrigger",
    "Trigger",
    "TriggerResult",
]

_END_OF_TIME = 2**63 - 1

_Self = TypeVar("_Self")


class TriggerResult(Enum):
    """What a trigger asks for, as (fire, purge)."""

    CONTINUE = (False, False)
    FIRE = (True, False)
    PURGE = (False, True)
    FIRE_AND_PURGE = (True, True)

    def is_fire(self) -> bool:
        return self.value[0]

    def is_purge(self) -> bool:
        return self.value[1]


class Trigger(Subscriptable):
    """One instance serves many keys and windows, and keeps what it must remember in their partitioned state.

    It may leave out a method that its job never calls.
    """

    class TriggerContext:
        """The state and timers of the key and window that a call is about. Times are in epoch milliseconds."""

        def get_current_processing_time(self) -> int:
            raise missing(self, "get_current_processing_time")

        def get_current_watermark(self) -> int:
            raise missing(self, "get_current_watermark")

        def get_metric_group(self) -> MetricGroup:
            raise missing(self, "get_metric_group")

        def get_partitioned_state(self, state_descriptor: StateDescriptor) -> Any:
            """A handle of the descriptor's kind."""
            raise missing(self, "get_partitioned_state")

        def register_event_time_timer(self, time: int) -> None:
            """Ask for `on_event_time` once the watermark reaches `time`. A window has one timer for each time."""
            raise missing(self, "register_event_time_timer")

        def register_processing_time_timer(self, time: int) -> None:
            """Ask for `on_processing_time` once the clock reaches `time`."""
            raise missing(self, "register_processing_time_timer")

        def delete_event_time_timer(self, time: int) -> None:
            raise missing(self, "delete_event_time_timer")

        def delete_processing_time_timer(self, time: int) -> None:
            raise missing(self, "delete_processing_time_timer")

    class OnMergeContext(TriggerContext):
        """The context of a session that takes the place of others."""

        def merge_partitioned_state(self, state_descriptor: StateDescriptor) -> None:
            """Move a list, reducing or aggregating state from those sessions to this one."""
            raise missing(self, "merge_partitioned_state")

    @default
    def on_element(self, element: Any, timestamp: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        """Called after a row has joined the window."""
        raise missing(self, "on_element")

    @default
    def on_event_time(self, time: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        """Called for an event-time timer, and when a window of event time is about to be dropped."""
        raise missing(self, "on_event_time")

    @default
    def on_processing_time(self, time: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        """Called for a processing-time timer, and when a window of processing time is about to be dropped."""
        raise missing(self, "on_processing_time")

    @default
    def can_merge(self) -> bool:
        """Whether the trigger works on sessions."""
        return False

    @default
    def on_merge(self, window: Any, ctx: Trigger.OnMergeContext) -> None:
        """Called when sessions join or one grows. `window` starts with no state and no timers."""

    @default
    def clear(self, window: Any, ctx: Trigger.TriggerContext) -> None:
        """Called when a window is dropped, or has been merged into another. Its state and timers then go."""


class _BuiltIn(Trigger, Value):
    """Does nothing that a subclass does not ask for."""

    def on_element(self, element: Any, timestamp: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        return TriggerResult.CONTINUE

    def on_event_time(self, time: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        return TriggerResult.CONTINUE

    def on_processing_time(self, time: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        return TriggerResult.CONTINUE

    def can_merge(self) -> bool:
        return True


class _Plain(_BuiltIn):
    @classmethod
    def create(cls: type[_Self]) -> _Self:
        return cls()


class NeverTrigger(_Plain):
    """Never fires."""

    def can_merge(self) -> bool:
        return False


class EventTimeTrigger(_Plain):
    """Fires when the watermark reaches the window's end, and for each row that joins after that."""

    def on_element(self, element: Any, timestamp: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        return _await_end(window, ctx)

    def on_event_time(self, time: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        return TriggerResult.FIRE if time == window.max_timestamp() else TriggerResult.CONTINUE

    def on_merge(self, window: Any, ctx: Trigger.OnMergeContext) -> None:
        _await_end(window, ctx)

    def clear(self, window: Any, ctx: Trigger.TriggerContext) -> None:
        ctx.delete_event_time_timer(window.max_timestamp())


def _await_end(window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
    """FIRE if the window is finished. Otherwise it gets a timer for then."""
    last = window.max_timestamp()
    if last <= ctx.get_current_watermark():
        return TriggerResult.FIRE
    ctx.register_event_time_timer(last)
    return TriggerResult.CONTINUE


class ProcessingTimeTrigger(_Plain):
    """Fires when the clock reaches the window's end."""

    def on_element(self, element: Any, timestamp: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        ctx.register_processing_time_timer(window.max_timestamp())
        return TriggerResult.CONTINUE

    def on_processing_time(self, time: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        return TriggerResult.FIRE

    def on_merge(self, window: Any, ctx: Trigger.OnMergeContext) -> None:
        if window.max_timestamp() > ctx.get_current_processing_time():
            ctx.register_processing_time_timer(window.max_timestamp())

    def clear(self, window: Any, ctx: Trigger.TriggerContext) -> None:
        ctx.delete_processing_time_timer(window.max_timestamp())


class _Continuous(_BuiltIn):
    """Keeps the time of its next firing in state. A subclass may use `state_desc`, as in PyFlink."""

    state_desc = ReducingStateDescriptor("fire-time", min)

    def __init__(self, interval: int) -> None:
        self.interval = interval

    @classmethod
    def of(cls, interval: Time | Duration) -> Trigger:
        return cls(interval.to_milliseconds())

    def register_next_fire_timestamp(
        self, time: int, window: Any, ctx: Trigger.TriggerContext, fire_timestamp_state: Any
    ) -> None:
        """Set the firing that follows the one at `time`."""
        due = min(time + self.interval, window.max_timestamp())
        fire_timestamp_state.add(due)
        self._register(due, ctx)

    def on_merge(self, window: Any, ctx: Trigger.OnMergeContext) -> None:
        ctx.merge_partitioned_state(self.state_desc)
        due = ctx.get_partitioned_state(self.state_desc).get()
        if due is not None:
            self._register(due, ctx)

    def clear(self, window: Any, ctx: Trigger.TriggerContext) -> None:
        state = ctx.get_partitioned_state(self.state_desc)
        if state.get() is not None:
            self._delete(state.get(), ctx)
            state.clear()

    def _start(self, now: int, window: Any, ctx: Trigger.TriggerContext) -> None:
        state = ctx.get_partitioned_state(self.state_desc)
        if state.get() is None:
            self.register_next_fire_timestamp(now - now % self.interval, window, ctx, state)

    def _ring(self, time: int, window: Any, ctx: Trigger.TriggerContext, *, is_last: bool) -> TriggerResult:
        state = ctx.get_partitioned_state(self.state_desc)
        if state.get() != time:
            return TriggerResult.CONTINUE
        state.clear()
        if not is_last:
            self.register_next_fire_timestamp(time, window, ctx, state)
        return TriggerResult.FIRE

    def _register(self, time: int, ctx: Trigger.TriggerContext) -> None:
        raise NotImplementedError

    def _delete(self, time: int, ctx: Trigger.TriggerContext) -> None:
        raise NotImplementedError


class ContinuousEventTimeTrigger(_Continuous):
    """Fires at each multiple of `interval` in event time, and at the window's end."""

    def on_element(self, element: Any, timestamp: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        result = _await_end(window, ctx)
        if result is TriggerResult.CONTINUE:
            self._start(timestamp, window, ctx)
        return result

    def on_event_time(self, time: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        if time == window.max_timestamp():
            return TriggerResult.FIRE
        # When the input has ended, every multiple is due for a global window. Its end is the one firing left.
        if ctx.get_current_watermark() == window.max_timestamp() == _END_OF_TIME:
            return TriggerResult.CONTINUE
        return self._ring(time, window, ctx, is_last=False)

    def _register(self, time: int, ctx: Trigger.TriggerContext) -> None:
        ctx.register_event_time_timer(time)

    def _delete(self, time: int, ctx: Trigger.TriggerContext) -> None:
        ctx.delete_event_time_timer(time)


class ContinuousProcessingTimeTrigger(_Continuous):
    """Fires at each multiple of `interval` by the clock, up to the window's end."""

    def on_element(self, element: Any, timestamp: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        self._start(ctx.get_current_processing_time(), window, ctx)
        return TriggerResult.CONTINUE

    def on_processing_time(self, time: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        return self._ring(time, window, ctx, is_last=time == window.max_timestamp())

    def _register(self, time: int, ctx: Trigger.TriggerContext) -> None:
        ctx.register_processing_time_timer(time)

    def _delete(self, time: int, ctx: Trigger.TriggerContext) -> None:
        ctx.delete_processing_time_timer(time)


class CountTrigger(_BuiltIn):
    """Fires at every `window_size` rows. A subclass may use the two attributes that PyFlink's has."""

    _count_state_descriptor = ReducingStateDescriptor("count", operator.add)

    def __init__(self, window_size: int) -> None:
        self.window_size = window_size

    @staticmethod
    def of(window_size: int) -> CountTrigger:
        return CountTrigger(window_size)

    @property
    def _window_size(self) -> int:
        return self.window_size

    @_window_size.setter
    def _window_size(self, size: int) -> None:
        self.window_size = size

    def on_element(self, element: Any, timestamp: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        count = ctx.get_partitioned_state(self._count_state_descriptor)
        count.add(1)
        if count.get() < self.window_size:
            return TriggerResult.CONTINUE
        count.clear()
        return TriggerResult.FIRE

    def on_merge(self, window: Any, ctx: Trigger.OnMergeContext) -> None:
        ctx.merge_partitioned_state(self._count_state_descriptor)

    def clear(self, window: Any, ctx: Trigger.TriggerContext) -> None:
        ctx.get_partitioned_state(self._count_state_descriptor).clear()


class PurgingTrigger(Trigger, Value):
    """Empties the window whenever `nested_trigger` fires."""

    def __init__(self, nested_trigger: Trigger) -> None:
        self.nested_trigger = nested_trigger

    @staticmethod
    def of(nested_trigger: Trigger) -> PurgingTrigger:
        return PurgingTrigger(nested_trigger)

    def on_element(self, element: Any, timestamp: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        return _purging(self.nested_trigger.on_element(element, timestamp, window, ctx))

    def on_event_time(self, time: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        return _purging(self.nested_trigger.on_event_time(time, window, ctx))

    def on_processing_time(self, time: int, window: Any, ctx: Trigger.TriggerContext) -> TriggerResult:
        return _purging(self.nested_trigger.on_processing_time(time, window, ctx))

    def can_merge(self) -> bool:
        return self.nested_trigger.can_merge()

    def on_merge(self, window: Any, ctx: Trigger.OnMergeContext) -> None:
        self.nested_trigger.on_merge(window, ctx)

    def clear(self, window: Any, ctx: Trigger.TriggerContext) -> None:
        self.nested_trigger.clear(window, ctx)


def _purging(result: TriggerResult) -> TriggerResult:
    return TriggerResult.FIRE_AND_PURGE if result is TriggerResult.FIRE else result
