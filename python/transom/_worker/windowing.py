"""Runs a window function, with its state and side outputs."""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from types import GeneratorType
from typing import Any

from transom._worker import worker_pb2 as pb
from transom._worker.columns import read_batch, values_of
from transom._worker.failures import Misuse, Refusal, blame
from transom._worker.functions import UserFunction
from transom._worker.intake import with_floats
from transom._worker.pickling import load, save
from transom._worker.results import Output, ResultColumn, rows_of
from transom._worker.resulttypes import annotation_of, mentions_decimal
from transom._worker.shapes import parameter_at
from transom.functions import OutputTag, ProcessWindowFunction
from transom.state import KeyedStateStore, KeyedStore
from transom.window import CountWindow, GlobalWindow, TimeWindow, Window

_COUNT, _GLOBAL = pb.OpenAggregate.COUNT, pb.OpenAggregate.GLOBAL
_TIMINGS = ("on_time", "early", "late")
_NO_WINDOW_STATE = "sessions merge, so they cannot keep per-window state; use context.global_state()"


class WindowCall(ProcessWindowFunction.Context):
    """A window function, and the context that it is given."""

    def __init__(self, request: pb.OpenAggregate) -> None:
        self.function = function = UserFunction(request.window_function, request.code, ["process", "apply"], plain=True)
        self._kind, self.tracks_keys = request.windows, request.durable or request.recoverable
        self._takes_key = self._count_parameters() != 2
        function.require_arguments(function.call, 3 if self._takes_key else 2)
        self._clears = function.style == "process" and function.has("clear")
        if self._kind == pb.OpenAggregate.SESSION and _mentions(function.object, "window_state"):
            raise Refusal(function.label, _NO_WINDOW_STATE)
        self.main = Output(function.result_column(None, chained=request.chained))
        self.sides = {name: Output(ResultColumn(None, chained=True)) for name in request.side_outputs}
        self._float_keys = list(request.float_keys)
        if self._takes_key and mentions_decimal(annotation_of(function.call, parameter_at(function.call, 0))):
            self._float_keys = []
        self._now = 0
        self._keys, self._windows = KeyedStore(lambda: self._now), KeyedStore(lambda: self._now)
        self._changed_keys: set[bytes] = set()

    @property
    def inputs_position(self) -> int:
        return 2 if self._takes_key else 1

    @property
    def stateful_keys(self) -> int:
        return len(self._keys._cells)

    def open(self) -> None:
        self.function.open(self._keys)

    def begin(self, step: pb.Step) -> None:
        self._firings, self._now = step.firings, step.now
        # A message's own lists are slow to index.
        self._key_ids = list(step.firings.key_ids)
        self._starts, self._ends = list(step.firings.starts), list(step.firings.ends)
        columns = values_of(with_floats(read_batch(step.firings.keys), self._float_keys))
        self._key_values = list(self.function.keys(columns))
        for output in (self.main, *self.sides.values()):
            output.reset()
        emptied = self._keys.expire()
        if self.tracks_keys:
            self._changed_keys.update(emptied)

    def fire(self, slot: int, firing: int, inputs: list[Any]) -> None:
        self._enter(slot, firing)
        function = self.function
        second = self if function.style == "process" else self.window()
        key = self._key_values[firing] if self._key_values else None
        try:
            items = function.call(key, second, inputs) if self._takes_key else function.call(second, inputs)
            self._collect(items)
        except BaseException as error:
            raise blame(error, function.label, function.style or "apply") from None

    def free(self, slot: int, firing: int) -> None:
        try:
            if self._clears:
                self._enter(slot, firing)
                self.function.object.clear(self)
        except BaseException as error:
            raise blame(error, self.function.label, "clear") from None
        finally:
            self._windows.drop(slot)

    def save_window(self, slot: int, rows: Any) -> bytes:
        state = self._windows.export(slot)
        return b"" if state is None and rows is None else save((rows, state))

    def load_window(self, slot: int, blob: bytes) -> Any:
        """Restore the window's state, and return its rows."""
        rows, state = load(blob) or (None, None)
        self._windows.adopt(slot, state)
        return rows

    def save_changed_keys(self) -> list[pb.Snapshot.KeyState]:
        changed, self._changed_keys = self._changed_keys, set()
        return self._save_keys(changed)

    def save_all_keys(self) -> list[pb.Snapshot.KeyState]:
        return self._save_keys(self._keys.scopes())

    def _save_keys(self, keys: Iterable[Any]) -> list[pb.Snapshot.KeyState]:
        states = ((key, self._keys.export(key)) for key in keys)
        return [pb.Snapshot.KeyState(key_id=key, state=b"" if state is None else save(state)) for key, state in states]

    def load_keys(self, keys: Iterable[pb.Snapshot.KeyState]) -> None:
        for key in keys:
            self._keys.adopt(key.key_id, load(key.state))

    def window(self) -> Window:
        start = self._starts[self._firing]
        if self._kind == _COUNT:
            return CountWindow(start)
        return GlobalWindow() if self._kind == _GLOBAL else TimeWindow(start, self._ends[self._firing])

    def current_processing_time(self) -> int:
        return self._now

    def current_watermark(self) -> int:
        return self._firings.watermarks[self._firing]

    def timing(self) -> str:
        return _TIMINGS[self._firings.timings[self._firing]]

    def window_state(self) -> KeyedStateStore:
        if self._kind == pb.OpenAggregate.SESSION:
            raise Misuse(_NO_WINDOW_STATE)
        return self._windows

    def global_state(self) -> KeyedStateStore:
        return self._keys

    def output(self, tag: OutputTag, value: Any) -> None:
        if tag.tag_id in self.sides:
            self.sides[tag.tag_id].write(value, self._firing)

    def _enter(self, slot: int, firing: int) -> None:
        self._firing, self._windows.scope = firing, slot
        self._keys.scope = key = self._key_ids[firing]
        if self.tracks_keys:
            self._changed_keys.add(key)

    def _collect(self, items: Any) -> None:
        for item in items if type(items) is GeneratorType else rows_of(items):
            if type(item) is tuple and len(item) == 2 and isinstance(item[0], OutputTag):
                self.output(*item)
            else:
                self.main.write(item, self._firing)

    def _count_parameters(self) -> int:
        parameters = inspect.signature(self.function.call).parameters.values()
        return sum(parameter.default is parameter.empty for parameter in parameters)


def _mentions(user_object: object, name: str) -> bool:
    members = [member for kind in type(user_object).__mro__ for member in vars(kind).values()]
    return any(name in member.__code__.co_names for member in members if inspect.isfunction(member))
