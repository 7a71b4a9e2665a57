"""Aggregates that take many rows at a call."""

from __future__ import annotations

import array
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from transom import _settings
from transom._worker.accumulators import RowLists, StreamAccumulators
from transom._worker.columns import column_values, is_dynamic
from transom._worker.failures import Failed, Misuse, Refusal
from transom._worker.functions import UserFunction
from transom._worker.resulttypes import annotation_of
from transom._worker.shapes import positional


def as_numpy(column: pa.Array, field: pa.Field) -> Any:
    """Numbers keep their type, with nulls masked. Anything else is an array of objects."""
    kind = column.type
    if not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        if pa.types.is_null(kind):
            return np.ma.MaskedArray(np.zeros(len(column)), True)
        return np.fromiter(column_values(column, field), object, len(column))
    letter = "f" if pa.types.is_floating(kind) else "i" if pa.types.is_signed_integer(kind) else "u"
    dtype = np.dtype(f"{letter}{kind.bit_width // 8}")
    validity, data = column.buffers()
    values = np.frombuffer(data, dtype, len(column), column.offset * dtype.itemsize)
    if not column.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[column.offset :][: len(column)]
    return np.ma.MaskedArray(np.where(valid, values, dtype.type(0)), valid == 0)


class _Batched(StreamAccumulators):
    """Long runs of adds go to `method`, and the odd row between other operations to add."""

    method, needs_columns = "", True

    def __init__(self, function: UserFunction, args: pa.Schema) -> None:
        super().__init__(function, args)
        self._call = getattr(function.object, self.method)
        self._width = len(args)
        wanted = annotation_of(self._call, "values")
        self._wants_arrow = isinstance(wanted, type) and issubclass(wanted, pa.Array)
        if not len(args) or (self._wants_arrow and any(map(is_dynamic, args))):
            raise Refusal(self.label, f"{self.method} needs at least one column, of a declared type")

    def begin(self, args: pa.RecordBatch | None) -> None:
        self._args, self._used = args, 0

    def before_mixed(self, rows: int) -> None:
        if rows:
            self.values = self.read(self._take(rows))

    def add_packed(self, packed: bytes) -> None:
        """Add a run whose slots are packed uint32s."""
        slots = np.frombuffer(packed, np.uint32)
        batch = self._take(len(slots)).select(range(self._width))
        columns = batch.columns if self._wants_arrow else list(map(as_numpy, batch.columns, batch.schema))
        try:
            self._add_columns(slots, columns)
        except Failed:
            raise
        except BaseException as error:
            raise Failed(self.label, self.method, error) from None

    def _add_columns(self, slots: Any, columns: list[Any]) -> None:
        raise NotImplementedError

    def _take(self, rows: int) -> pa.RecordBatch:
        assert self._args is not None
        self._used += rows
        return self._args.slice(self._used - rows, rows)


class GroupBatches(_Batched):
    """add_batch(values, accumulator) takes the rows of one window, in order, and returns the accumulator."""

    method = "add_batch"

    def _add_columns(self, slots: Any, columns: list[Any]) -> None:
        # numpy sorts 16-bit numbers by radix, several times faster.
        order = np.argsort(slots.astype(np.uint16) if len(self.slots) <= 1 << 16 else slots, kind="stable")
        slots, columns = slots[order], [column.take(order) for column in columns]
        starts = [0, *(np.flatnonzero(slots[1:] != slots[:-1]) + 1).tolist()]
        spans = list(map(slice, starts, [*starts[1:], len(slots)]))
        parts = [map(column.__getitem__, spans) for column in columns]
        groups: Iterable[Any] = parts[0] if len(parts) == 1 else zip(*parts)
        accumulators, add_batch = self.slots, self._call
        for slot, values in zip(slots[starts].tolist(), groups):
            accumulator = accumulators[slot]
            accumulators[slot] = add_batch(values, self._first(slot) if accumulator is None else accumulator)


class _ArrayState:
    """Accumulators that are tuples of numbers, kept as an array for each member, behind a list's interface."""

    def __init__(self, empty: Any, dtypes: Any) -> None:
        self._bare = not isinstance(empty, (tuple, list))
        self._empty = (empty,) if self._bare else tuple(empty)
        self._pack = list if isinstance(empty, list) else tuple
        dtypes = [dtypes] if self._bare else list(dtypes)
        if len(dtypes) != len(self._empty):
            raise Misuse(f"accumulator_dtypes has {len(dtypes)} members, and the accumulator {len(self._empty)}")
        self.arrays = tuple(np.empty(0, dtype) for dtype in dtypes)
        self.live = np.zeros(0, bool)

    def __len__(self) -> int:
        return len(self.live)

    def extend(self, added: list[None]) -> None:
        if added:
            count = max(len(added), len(self) // 4)
            self.arrays = tuple(np.append(a, np.full(count, e, a.dtype)) for a, e in zip(self.arrays, self._empty))
            self.live = np.append(self.live, np.zeros(count, bool))

    def __getitem__(self, slot: int) -> Any:
        if not self.live[slot]:
            return None
        return self.arrays[0].item(slot) if self._bare else self._pack([a.item(slot) for a in self.arrays])

    def __setitem__(self, slot: int, accumulator: Any) -> None:
        self.live[slot] = accumulator is not None
        members = self._empty if accumulator is None else (accumulator,) if self._bare else accumulator
        for each, member in zip(self.arrays, members):
            each[slot] = member

    def gather(self, slots: Any) -> Iterable[Any]:
        members = [each[slots].tolist() for each in self.arrays]
        accumulators = members[0] if self._bare else map(self._pack, zip(*members))
        live = self.live[slots]
        return accumulators if live.all() else [each if flag else None for each, flag in zip(accumulators, live)]

    def clear(self, slots: Any) -> None:
        self.live[slots] = False
        for each, empty in zip(self.arrays, self._empty):
            each[slots] = empty

    def for_user(self) -> Any:
        return self.arrays[0] if self._bare else self.arrays


class SlotBatches(_Batched):
    """add_slots(slots, values, accumulators) takes a whole batch, and changes the arrays in place."""

    method = "add_slots"

    def __init__(self, function: UserFunction, args: pa.Schema) -> None:
        super().__init__(function, args)
        if not hasattr(function.object, "accumulator_dtypes"):
            raise Refusal(self.label, "add_slots needs accumulator_dtypes, such as (np.float64, np.int64)")
        self._state: _ArrayState | None = None

    def reserve(self, slot_count: int) -> None:
        if self._state is None:  # create_accumulator may rely on open.
            self._state = _ArrayState(self.create(), self.function.object.accumulator_dtypes)
            self.slots = self._state  # type: ignore[assignment]
        super().reserve(slot_count)

    def gather(self, slots: array.array[int]) -> Iterable[Any]:
        assert self._state is not None
        return self._state.gather(np.asarray(slots))

    def clear_run(self, slots: array.array[int]) -> None:
        assert self._state is not None
        self._state.clear(np.asarray(slots))
        np.frombuffer(self._given, bool)[np.asarray(slots)] = False

    def _add_columns(self, slots: Any, columns: list[Any]) -> None:
        assert self._state is not None
        slots = slots.astype(np.intp)
        self._state.live[slots] = True
        self._call(slots, columns[0] if len(columns) == 1 else tuple(columns), self._state.for_user())


class PandasGroups(RowLists):
    """A pandas udaf gets all of a window's rows when it fires, as a Series for each column."""

    add_method = result_method = "get_value"
    omits_none, needs_columns = False, True

    def __init__(self, function: UserFunction, args: pa.Schema) -> None:
        super().__init__(function, positional)
        function.take_arguments(len(args), own=1 if function.style else 0)
        self._schema = args
        try:
            import pandas
        except ImportError:
            raise Refusal(
                self.label, f"a pandas udaf needs pandas; install it, or add it with {_settings.PANDAS_REQUIREMENT}"
            ) from None
        self._pandas = pandas

    def begin(self, args: pa.RecordBatch | None) -> None:
        super().begin(args)
        self._schema = self._schema if args is None else args.schema

    def result(self, slot: int) -> Any:
        rows = self.slots[slot]
        columns: Iterator[Any] = zip(*rows) if rows else iter([()] * len(self._schema))
        series = [self._series(values, field) for values, field in zip(columns, self._schema)]
        if not self.function.style:
            return self.function.call(*series)
        accumulator = self.function.object.create_accumulator()
        self.function.call(accumulator, *series)
        return self.function.object.get_value(accumulator)

    def _series(self, values: Any, field: pa.Field) -> Any:
        dtype = None
        if pa.types.is_floating(field.type):
            dtype = "float64"
        elif pa.types.is_signed_integer(field.type):
            dtype = "Int64" if None in values else "int64"
        elif field.type == pa.uint64() and None in values:
            dtype = "UInt64"
        return self._pandas.Series(list(values), dtype=dtype, name=field.name)
