"""The windows that a window function or a trigger sees, and PyFlink's assigners.

Assigners only hold their settings, with times in milliseconds: windowing happens in Go.
"""

from __future__ import annotations

from functools import total_ordering
from typing import TYPE_CHECKING, Any

from transom._base import Subscriptable, Value, missing
from transom.triggers import (
    ContinuousEventTimeTrigger,
    ContinuousProcessingTimeTrigger,
    CountTrigger,
    EventTimeTrigger,
    NeverTrigger,
    ProcessingTimeTrigger,
    PurgingTrigger,
    Trigger,
    TriggerResult,
)

if TYPE_CHECKING:
    from transom.time import Duration, Time

__all__ = [
    "ContinuousEventTimeTrigger",
    "ContinuousProcessingTimeTrigger",
    "CountSlidingWindowAssigner",
    "CountTrigger",
    "CountTumblingWindowAssigner",
    "CountWindow",
    "DynamicEventTimeSessionWindows",
    "DynamicProcessingTimeSessionWindows",
    "EventTimeSessionWindows",
    "EventTimeTrigger",
    "GlobalWindow",
    "GlobalWindows",
    "MergingWindowAssigner",
    "NeverTrigger",
    "ProcessingTimeSessionWindows",
    "ProcessingTimeTrigger",
    "PurgingTrigger",
    "SlidingEventTimeWindows",
    "SlidingProcessingTimeWindows",
    "TimeWindow",
    "Trigger",
    "TriggerResult",
    "TumblingEventTimeWindows",
    "TumblingProcessingTimeWindows",
    "Window",
    "WindowAssigner",
]

_END_OF_TIME = 2**63 - 1


class Window(Subscriptable):
    """A group of rows that are aggregated together."""

    def max_timestamp(self) -> int:
        """The last millisecond that belongs to the window."""
        raise missing(self, "max_timestamp")


@total_ordering
class TimeWindow(Window, Value):
    """The interval [start, end), in epoch milliseconds."""

    def __init__(self, start: int, end: int) -> None:
        self.start = start
        self.end = end

    def max_timestamp(self) -> int:
        return self.end - 1

    def intersects(self, other: TimeWindow) -> bool:
        """Whether the windows overlap or touch."""
        return self.start <= other.end and other.start <= self.end

    def cover(self, other: TimeWindow) -> TimeWindow:
        """The smallest window that holds both."""
        return TimeWindow(min(self.start, other.start), max(self.end, other.end))

    @staticmethod
    def get_window_start_with_offset(timestamp: int, offset: int, window_size: int) -> int:
        return timestamp - (timestamp - offset) % window_size

    def __lt__(self, other: TimeWindow) -> bool:
        return (self.start, self.end) < (other.start, other.end)

    def __hash__(self) -> int:
        return hash((self.start, self.end))


class CountWindow(Window, Value):
    """A window of a number of rows; `id` numbers the windows of a key."""

    def __init__(self, id: int) -> None:
        self.id = id

    def max_timestamp(self) -> int:
        return _END_OF_TIME


class GlobalWindow(Window, Value):
    """The one window that holds every row of a key."""

    @staticmethod
    def get() -> GlobalWindow:
        return GlobalWindow()

    def max_timestamp(self) -> int:
        return _END_OF_TIME

    def __repr__(self) -> str:
        return "GlobalWindow"


class WindowAssigner(Subscriptable):
    """The base of PyFlink's window assigners."""

    class WindowAssignerContext:
        """Named in the annotations of an assigner's methods."""


class MergingWindowAssigner(WindowAssigner):
    """The base of the assigners whose windows merge."""

    class MergeCallback(Subscriptable):
        """Named in the annotations of an assigner's methods."""


class _BuiltIn(WindowAssigner, Value):
    def is_event_time(self) -> bool:
        return isinstance(self, _EventTime)


class _EventTime:
    """Marks the assigners that go by the rows' own times."""


class _Tumbling(_BuiltIn):
    def __init__(self, size: int, offset: int = 0) -> None:
        self.size = size
        self.offset = offset

    @classmethod
    def of(cls, size: Time | Duration, offset: Time | Duration | None = None) -> _Tumbling:
        return cls(size.to_milliseconds(), offset.to_milliseconds() if offset else 0)


class _Sliding(_BuiltIn):
    def __init__(self, size: int, slide: int, offset: int = 0) -> None:
        self.size = size
        self.slide = slide
        self.offset = offset

    @classmethod
    def of(cls, size: Time | Duration, slide: Time | Duration, offset: Time | Duration | None = None) -> _Sliding:
        return cls(size.to_milliseconds(), slide.to_milliseconds(), offset.to_milliseconds() if offset else 0)


class _DynamicSessions(_BuiltIn, MergingWindowAssigner):
    def __init__(self, session_window_time_gap_extractor: Any) -> None:
        self.extractor = session_window_time_gap_extractor

    @classmethod
    def with_dynamic_gap(cls, extractor: Any) -> _DynamicSessions:
        return cls(extractor)


class _Sessions(_BuiltIn, MergingWindowAssigner):
    def __init__(self, session_gap: int) -> None:
        self.gap = session_gap

    @classmethod
    def with_gap(cls, size: Time | Duration) -> _Sessions:
        return cls(size.to_milliseconds())

    @classmethod
    def with_dynamic_gap(cls, extractor: Any) -> _DynamicSessions:
        if issubclass(cls, _EventTime):
            return DynamicEventTimeSessionWindows(extractor)
        return DynamicProcessingTimeSessionWindows(extractor)


class TumblingEventTimeWindows(_Tumbling, _EventTime):
    """Back-to-back windows of event time."""


class TumblingProcessingTimeWindows(_Tumbling):
    """Back-to-back windows of the clock."""


class SlidingEventTimeWindows(_Sliding, _EventTime):
    """Windows of event time that start at every `slide`."""


class SlidingProcessingTimeWindows(_Sliding):
    """Windows of the clock that start at every `slide`."""


class EventTimeSessionWindows(_Sessions, _EventTime):
    """Sessions that end after a `gap` of event time."""


class ProcessingTimeSessionWindows(_Sessions):
    """Sessions that end after a `gap` of the clock."""


class DynamicEventTimeSessionWindows(_DynamicSessions, _EventTime):
    """Sessions of event time with a gap for each row."""


class DynamicProcessingTimeSessionWindows(_DynamicSessions):
    """Sessions of the clock with a gap for each row."""


class CountTumblingWindowAssigner(_BuiltIn):
    """Back-to-back windows of `window_size` rows."""

    def __init__(self, window_size: int) -> None:
        self.window_size = window_size

    @staticmethod
    def of(window_size: int) -> CountTumblingWindowAssigner:
        return CountTumblingWindowAssigner(window_size)


class CountSlidingWindowAssigner(_BuiltIn):
    """Windows of `window_size` rows that start at every `window_slide` rows."""

    def __init__(self, window_size: int, window_slide: int) -> None:
        self.window_size = window_size
        self.window_slide = window_slide

    @staticmethod
    def of(window_size: int, window_slide: int) -> CountSlidingWindowAssigner:
        return CountSlidingWindowAssigner(window_size, window_slide)


class GlobalWindows(_BuiltIn):
    """One window for each key."""

    @classmethod
    def create(cls) -> GlobalWindows:
        return cls()
