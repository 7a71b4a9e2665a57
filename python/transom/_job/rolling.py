"""The functions behind a keyed stream's own operations."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Iterator
from typing import Any

from transom.functions import RuntimeContext
from transom.process import KeyedProcessFunction
from transom.row import Row
from transom.state import MapStateDescriptor


def _has_fields(value: Any, position: int | str) -> bool:
    if isinstance(value, (tuple, list, Row, dict)):
        return True
    if position != 0:
        raise TypeError(f"a {type(value).__name__} has no field {position!r}; leave the position out")
    return False


def combine_field(combine: Callable[[Any, Any], Any], position: Any, first: Any, second: Any) -> Any:
    """The other fields stay those of the first value."""
    if not _has_fields(first, position):
        return combine(first, second)
    combined = list(first) if isinstance(first, tuple) else copy.copy(first)
    combined[position] = combine(first[position], second[position])
    return tuple(combined) if isinstance(first, tuple) else combined


def choose_by_field(beats: Callable[[Any, Any], bool], position: Any, first: Any, second: Any) -> Any:
    if _has_fields(first, position):
        return second if beats(second[position], first[position]) else first
    return second if beats(second, first) else first


REDUCTIONS: dict[str, tuple[Callable[..., Any], Callable[[Any, Any], Any]]] = {
    "sum": (combine_field, operator.add),
    "min": (combine_field, min),
    "max": (combine_field, max),
    "min_by": (choose_by_field, operator.lt),
    "max_by": (choose_by_field, operator.gt),
}


class InTimeOrder(KeyedProcessFunction[Any, Any, Any]):
    """Batch mode gives an operator the rows of each key in order of time."""

    def open(self, runtime_context: RuntimeContext) -> None:
        self._waiting = runtime_context.get_map_state(MapStateDescriptor("waiting"))

    def process_element(self, value: Any, ctx: KeyedProcessFunction.Context) -> None:
        time = ctx.timestamp() or 0
        values = self._waiting.get(time) or []
        values.append(value)
        self._waiting.put(time, values)
        ctx.timer_service().register_event_time_timer(time)

    def on_timer(self, timestamp: int, ctx: KeyedProcessFunction.OnTimerContext) -> Iterator[Any]:
        yield from self._waiting.get(timestamp) or ()
        self._waiting.remove(timestamp)
