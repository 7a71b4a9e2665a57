"""Functions that see each row with its time, and may keep state and timers for its key, with PyFlink's signatures."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from typing import Any, TypeVar

from transom._base import Generic, default, missing
from transom.functions import Function, OutputTag

__all__ = [
    "CoFlatMapFunction",
    "CoMapFunction",
    "CoProcessFunction",
    "KeyedCoProcessFunction",
    "KeyedProcessFunction",
    "ProcessFunction",
    "TimeDomain",
    "TimerService",
]

Key = TypeVar("Key")
In = TypeVar("In")
Second = TypeVar("Second")
Out = TypeVar("Out")


class TimeDomain(Enum):
    """The kind of time that a timer waits for."""

    EVENT_TIME = 0
    PROCESSING_TIME = 1


class TimerService:
    """The time, in epoch milliseconds, and the current key's timers. A key has one for each kind and time."""

    def current_processing_time(self) -> int:
        raise missing(self, "current_processing_time")

    def current_watermark(self) -> int:
        raise missing(self, "current_watermark")

    def register_event_time_timer(self, timestamp: int) -> None:
        """Have `on_timer` called once the watermark has reached a time."""
        raise missing(self, "register_event_time_timer")

    def register_processing_time_timer(self, timestamp: int) -> None:
        """Have `on_timer` called once the clock has reached a time."""
        raise missing(self, "register_processing_time_timer")

    def delete_event_time_timer(self, timestamp: int) -> None:
        raise missing(self, "delete_event_time_timer")

    def delete_processing_time_timer(self, timestamp: int) -> None:
        raise missing(self, "delete_processing_time_timer")


class _WithTimers(Function):
    class Context:
        """Describes the call for one row."""

        def get_current_key(self) -> Any:
            raise missing(self, "get_current_key")

        def timestamp(self) -> int | None:
            """The time of the row or the timer. It is None for a row of a stream with no times."""
            raise missing(self, "timestamp")

        def timer_service(self) -> TimerService:
            raise missing(self, "timer_service")

        def output(self, tag: OutputTag, value: Any) -> None:
            """Send a value to a side output, as `yield tag, value` does."""
            raise missing(self, "output")

    class OnTimerContext(Context):
        """Describes the call for one timer."""

        def time_domain(self) -> TimeDomain:
            raise missing(self, "time_domain")

    @default
    def on_timer(self, timestamp: int, ctx: OnTimerContext) -> Iterable[Any] | None:
        """Called for each timer that comes due. It may yield values, and set more timers."""
        return None


class KeyedProcessFunction(_WithTimers, Generic[Key, In, Out]):
    """Turns each row of a keyed stream into any number of values, now or from a timer."""

    @default
    def process_element(self, value: In, ctx: _WithTimers.Context) -> Iterable[Out] | None:
        raise missing(self, "process_element")


class KeyedCoProcessFunction(_WithTimers, Generic[Key, In, Second, Out]):
    """A KeyedProcessFunction of two streams, whose rows share the state and the timers of their key."""

    @default
    def process_element1(self, value: In, ctx: _WithTimers.Context) -> Iterable[Out] | None:
        raise missing(self, "process_element1")

    @default
    def process_element2(self, value: Second, ctx: _WithTimers.Context) -> Iterable[Out] | None:
        raise missing(self, "process_element2")


class ProcessFunction(Function, Generic[In, Out]):
    """Turns each row of a script's stream that has no key into any number of values."""

    Context = _WithTimers.Context

    @default
    def process_element(self, value: In, ctx: _WithTimers.Context) -> Iterable[Out] | None:
        raise missing(self, "process_element")


class CoProcessFunction(Function, Generic[In, Second, Out]):
    """A ProcessFunction of two streams."""

    Context = _WithTimers.Context

    @default
    def process_element1(self, value: In, ctx: _WithTimers.Context) -> Iterable[Out] | None:
        raise missing(self, "process_element1")

    @default
    def process_element2(self, value: Second, ctx: _WithTimers.Context) -> Iterable[Out] | None:
        raise missing(self, "process_element2")


class CoMapFunction(Function, Generic[In, Second, Out]):
    """A map of two streams. A result of None gives no value."""

    @default
    def map1(self, value: In) -> Out | None:
        raise missing(self, "map1")

    @default
    def map2(self, value: Second) -> Out | None:
        raise missing(self, "map2")


class CoFlatMapFunction(Function, Generic[In, Second, Out]):
    """A flat map of two streams."""

    @default
    def flat_map1(self, value: In) -> Iterable[Out] | None:
        raise missing(self, "flat_map1")

    @default
    def flat_map2(self, value: Second) -> Iterable[Out] | None:
        raise missing(self, "flat_map2")
