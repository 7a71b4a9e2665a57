"""The DataStream-style functions that users extend, with PyFlink's names and signatures.

None is abstract: a class may leave out a method that its job never calls, such as `merge`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeVar

from transom._base import DEFAULT_MARK, Generic, Subscriptable, default, missing
from transom.runtime import RuntimeContext
from transom.state import KeyedStateStore
from transom.types import TypeInformation, Types
from transom.window import Trigger

__all__ = [
    "AggregateFunction",
    "AllWindowFunction",
    "FilterFunction",
    "FlatMapFunction",
    "Function",
    "KeySelector",
    "MapFunction",
    "OutputTag",
    "ProcessAllWindowFunction",
    "ProcessWindowFunction",
    "ReduceFunction",
    "RuntimeContext",
    "SessionWindowTimeGapExtractor",
    "TimestampAssigner",
    "Trigger",
    "WindowFunction",
    "overrides",
]

In = TypeVar("In")
Acc = TypeVar("Acc")
Out = TypeVar("Out")
Key = TypeVar("Key")
W = TypeVar("W")


def overrides(obj: object, method: str) -> bool:
    """Whether the user supplied `method` on this instance or class, whatever its bases."""
    found = getattr(obj, method, None)
    return callable(found) and not getattr(found, DEFAULT_MARK, False)


class Function(Subscriptable):
    """A function with a life cycle."""

    @default
    def open(self, runtime_context: RuntimeContext) -> None:
        """Called once, before the first row."""

    @default
    def close(self) -> None:
        """Called once, after the last row."""


class AggregateFunction(Function, Generic[In, Acc, Out]):
    """Folds the rows of a window into an accumulator, and that into a result."""

    @default
    def create_accumulator(self) -> Acc:
        """Return the state of a window without rows."""
        raise missing(self, "create_accumulator")

    @default
    def add(self, value: In, accumulator: Acc) -> Acc:
        """Fold one value in. May change `accumulator`; must return the one to keep."""
        raise missing(self, "add")

    @default
    def get_result(self, accumulator: Acc) -> Out:
        """Return the window's result. The accumulator may be used again afterwards."""
        raise missing(self, "get_result")

    @default
    def merge(self, acc_a: Acc, acc_b: Acc, /) -> Acc:
        """Combine two sessions that meet. May change and return either argument."""
        raise missing(self, "merge")


class ReduceFunction(Function, Generic[In]):
    """Combines values two at a time into one of the same type."""

    @default
    def reduce(self, value1: In, value2: In, /) -> In:
        """Combine the value so far with the next."""
        raise missing(self, "reduce")


class MapFunction(Function, Generic[In, Out]):
    """Turns each value into exactly one other."""

    @default
    def map(self, value: In) -> Out:
        raise missing(self, "map")


class FlatMapFunction(Function, Generic[In, Out]):
    """Turns each value into any number of others, yielded or returned."""

    @default
    def flat_map(self, value: In) -> Iterable[Out] | None:
        raise missing(self, "flat_map")


class FilterFunction(Function, Generic[In]):
    """Keeps the values for which it is true."""

    @default
    def filter(self, value: In) -> bool:
        raise missing(self, "filter")


class KeySelector(Function, Generic[In, Key]):
    """Gives the key of a value."""

    @default
    def get_key(self, value: In) -> Key:
        raise missing(self, "get_key")


class TimestampAssigner(Function, Generic[In]):
    """Gives the event time of a value, in epoch milliseconds."""

    @default
    def extract_timestamp(self, value: In, record_timestamp: int) -> int:
        raise missing(self, "extract_timestamp")


class SessionWindowTimeGapExtractor(Function, Generic[In]):
    """Gives the session gap that follows a value, in milliseconds."""

    @default
    def extract(self, element: In) -> int:
        raise missing(self, "extract")


class WindowFunction(Function, Generic[In, Out, Key, W]):
    """Turns a firing of a keyed window into any number of rows."""

    @default
    def apply(self, key: Key, window: W, inputs: Iterable[In]) -> Iterable[Out] | None:
        """`inputs` holds the aggregate's result or, with no aggregate, the window's rows."""
        raise missing(self, "apply")


class AllWindowFunction(Function, Generic[In, Out, W]):
    """A WindowFunction for a window without a key."""

    @default
    def apply(self, window: W, inputs: Iterable[In]) -> Iterable[Out] | None:
        raise missing(self, "apply")


class _WindowContext(Generic[W]):
    def window(self) -> W:
        """The window that fires."""
        raise missing(self, "window")

    def current_processing_time(self) -> int:
        """The clock, in epoch milliseconds."""
        raise missing(self, "current_processing_time")

    def current_watermark(self) -> int:
        """The watermark at the firing, in epoch milliseconds."""
        raise missing(self, "current_watermark")

    def timing(self) -> str:
        """Whether the firing is "early", "on_time" or "late". PyFlink has no such method."""
        raise missing(self, "timing")

    def output(self, tag: OutputTag, value: Any) -> None:
        """Send a value to a side output, as `yield tag, value` does."""
        raise missing(self, "output")

    def window_state(self) -> KeyedStateStore:
        """State of this key and window, kept between its firings."""
        raise missing(self, "window_state")

    def global_state(self) -> KeyedStateStore:
        """State of this key, kept across its windows."""
        raise missing(self, "global_state")


class ProcessWindowFunction(Function, Generic[In, Out, Key, W]):
    """A window function that also sees the watermark and keeps state."""

    class Context(_WindowContext[Any]):
        """The window, time and state of one firing."""

    @default
    def process(self, key: Key, context: Context, elements: Iterable[In]) -> Iterable[Out] | None:
        """`elements` holds the aggregate's result or, with no aggregate, the window's rows."""
        raise missing(self, "process")

    @default
    def clear(self, context: Context) -> None:
        """Called when the window can fire no more."""


class ProcessAllWindowFunction(Function, Generic[In, Out, W]):
    """A ProcessWindowFunction for a window without a key."""

    class Context(_WindowContext[Any]):
        """The window, time and state of one firing."""

    @default
    def process(self, context: Context, elements: Iterable[In]) -> Iterable[Out] | None:
        raise missing(self, "process")

    @default
    def clear(self, context: Context) -> None:
        """Called when the window can fire no more."""


class OutputTag(Subscriptable):
    """Names a side output: a function sends a value there with `yield tag, value`."""

    def __init__(self, tag_id: str, type_info: TypeInformation | list[TypeInformation] | None = None) -> None:
        if not tag_id:
            raise ValueError("an OutputTag needs a name")
        if isinstance(type_info, list):
            type_info = Types.ROW(type_info)
        self.tag_id = tag_id
        self.type_info = Types.PICKLED_BYTE_ARRAY() if type_info is None else type_info

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OutputTag) and other.tag_id == self.tag_id

    def __hash__(self) -> int:
        return hash(self.tag_id)

    def __repr__(self) -> str:
        return f"OutputTag({self.tag_id!r})"
