"""Runs one map, flat-map, filter, key or time function on some rows."""

from __future__ import annotations

import array
import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, repeat
from json.encoder import encode_basestring
from typing import Any

import pyarrow as pa

from transom._worker import status
from transom._worker import worker_pb2 as pb
from transom._worker.columns import ObjectBatch, read_schema, write_batch, write_type
from transom._worker.compiling import describe
from transom._worker.dynamic import key_cell
from transom._worker.failures import Failed, Misuse, blame, calling, forget_traceback, reason
from transom._worker.functions import UserFunction
from transom._worker.pickling import duplicate
from transom._worker.results import AnnotatedColumn, AnnotatedKeys, ResultColumn, build_array, write_columns
from transom._worker.shapes import RowReader, positional
from transom._worker.spreading import obstacle_of

METHODS = {
    "map": ["map", "eval", "extract"],
    "flat_map": ["flat_map", "eval"],
    "filter": ["filter", "eval"],
    "key": ["get_key", "eval"],
    "time": ["extract_timestamp", "eval"],
}
NO_TIMESTAMP = -(2**63)

Capture = Callable[[Any], Any]


class Rows:
    """The rows that reach a function."""

    def __init__(self, args: pa.RecordBatch | ObjectBatch | None, count: int, places: Callable[[], list[int]]) -> None:
        self.args, self.count = args, count
        # It gives the position to announce for each.
        self.places = places
        self.times: Iterator[int] = repeat(NO_TIMESTAMP)


class RowFunction:
    def __init__(self, request: pb.OpenTransform) -> None:
        self.args, self.role, self.rejects = read_schema(request.args), request.role, request.rejects
        self.function = function = UserFunction(request.function, request.code, METHODS[request.role], plain=True)
        self._call: Callable[..., Any] = function.call
        self.read: RowReader = positional
        self.takes_time = False
        self._is_spread = bool(
            function.declaration or function.style == "eval" or request.function.value == "arguments"
        )
        if self._is_spread:
            function.take_arguments(len(self.args))
            self._call = lambda row: function.call(*row)
        else:
            self.takes_time = self.role == "time" and bool(function.style or _required_arguments(function.call) == 2)
            function.require_arguments(function.call, 1 + self.takes_time)
            self.read = function.reader(self.args)
        self.column = self._result_column(request.lenient)
        self._plain = self._plain_types()
        self.makes_objects = self.role in ("map", "flat_map") and self.column.type is None and not function.is_pandas
        function.open()
        self.effects = function.effects(0)
        self.description = pb.Reply()
        self._describe(request, self.description)

    def _describe(self, request: pb.OpenTransform, reply: pb.Reply) -> None:
        self.function.intake.connect(self.args, range(len(self.args)), request.float_columns, reply)
        reply.types.add(declared=write_type(self.column.type))
        if isinstance(self.column, AnnotatedKeys):
            reply.types.add(declared=write_type(self.column.hint))
        if request.compile and not self.function.is_pandas:
            reply.compiled.append(self._translate())
        reply.pins = self.effects.changes_globals
        if not self.effects.spreads or self.function.is_pandas:
            reply.obstacle = obstacle_of(self.function, self.effects.reason or "it takes whole batches")
        reply.conduct.acts = self.effects.acts
        reply.conduct.takes_time = self.takes_time
        reply.conduct.fuses = not self.function.is_pandas
        reply.conduct.spreads = self.effects.spreads and not self.function.is_pandas

    def _translate(self) -> pb.Compiled:
        count = len(self.args) if self._is_spread else 1 + self.takes_time
        entries = {"call": (self.function.call, count)}
        return describe(self.function, entries, None if self._is_spread else self.read, self.column)

    def _result_column(self, lenient: bool) -> ResultColumn:
        function = self.function
        if self.role == "filter":
            column = ResultColumn(pa.bool_())
            column.capture = bool
            return column
        annotated = function.call if self.role in ("map", "key") and not function.is_pandas else None
        column = function.result_column(annotated, chained=self.role != "time", lenient=lenient)
        if self.role == "key" and lenient and isinstance(column, AnnotatedColumn):
            if column.type == pa.binary():  # As JSON, a topic's key would be base64.
                return function.result_column(annotated, chained=True)
            return AnnotatedKeys(column.type, function.label)
        if self.role == "key" and column.type is None:
            column.capture = key_cell
        return column

    def _plain_types(self) -> frozenset[type]:
        """The types of result that are not captured one by one. None can change or fail."""
        if self.role == "filter":
            return frozenset([bool])
        if self.role == "flat_map" or self.function.is_pandas:
            return frozenset()
        if self.role == "map" or self.column.type is not None or isinstance(self.column, AnnotatedKeys):
            return frozenset([self.column.as_is])
        return frozenset([int, str] if self.role == "key" else [int])

    @property
    def changes_results(self) -> bool:
        """Whether a value that it has given may be changed by its later work."""
        return self.effects.changes_state or self.effects.reuses

    def make_objects(self, rows: Rows, applied: pb.Applied) -> list[Any]:
        """Its values as they are. A row that fails in a map has None."""
        return self._apply(rows, duplicate if self.changes_results else None, applied)

    def make_column(self, rows: Rows, applied: pb.Applied) -> list[Any]:
        """Write its values to `applied`, and return their cells."""
        if self.function.is_pandas and rows.args is not None:
            cells = self._apply_to_series(rows.args)
        else:
            cells = self._apply(rows, self.column.capture, applied)
        if self.role == "filter":
            applied.verdicts = bytes(map(bool, cells) if None in cells else cells)
        elif int in self._plain:
            applied.rows.record = write_batch([self._numbers_or_cells(cells)])
        else:
            self.column.cells = cells
            write_columns(applied.rows, [self.column])
        return cells

    def _numbers_or_cells(self, cells: list[Any]) -> pa.Array:
        """Whole numbers are the commonest times and keys, and the host spells them sooner."""
        with suppress(TypeError, OverflowError):
            return pa.Array.from_buffers(pa.int64(), len(cells), [None, pa.py_buffer(array.array("q", cells))])
        with suppress(TypeError, UnicodeEncodeError):
            return build_array(list(map(str.encode, map(encode_basestring, cells))), pa.binary())
        capture, plain = self.column.capture, self._plain
        return build_array([capture(cell) if type(cell) in plain else cell for cell in cells], pa.binary())

    def _apply(self, rows: Rows, capture: Capture | None, applied: pb.Applied) -> list[Any]:
        is_flat = self.role == "flat_map"
        if is_flat:
            capture = _capturing_each(capture)
        values, results = self.read(rows.args), list[Any]()
        while len(results) < rows.count:
            rest: Iterator[Any] = islice(values, rows.count - len(results))
            if status.tracing:
                rest = _announced(rest, self.function.label, rows.places()[len(results) :])
            try:
                self._call_each(rest, rows.times, capture, results.append)
                if len(results) < rows.count:
                    raise Misuse("its argument cannot be made after the row that failed")
            except BaseException as error:
                self.fail(self.blame(error, len(results)), applied)
                results.append(() if is_flat else None)
        if not is_flat:
            return results
        parents = chain.from_iterable(map(repeat, range(rows.count), map(len, results)))
        applied.rows.origins = array.array("I", parents).tobytes()
        return list(chain.from_iterable(results))

    def _call_each(self, values: Iterator[Any], times: Iterator[int], capture: Capture | None, keep: Capture) -> None:
        call, plain = self._call, self._plain
        if capture is None:
            for value in values:
                keep(call(value))
        elif self.takes_time:
            for value, time in zip(values, times):
                result = call(value, time)
                keep(result if type(result) in plain else capture(result))
        else:
            for value in values:
                result = call(value)
                keep(result if type(result) in plain else capture(result))

    def blame(self, error: BaseException, row: int) -> Failed:
        return blame(error, self.function.label, self.function.style or self.role, row)

    def fail(self, failed: Failed, applied: pb.Applied) -> None:
        """Note a row to reject, or else raise."""
        if not self.rejects or not issubclass(type(failed.error), Exception):
            raise failed from None
        applied.failures.add(
            function=failed.function, method=failed.method, position=failed.position, message=reason(failed)
        )
        forget_traceback(failed.error)

    def _apply_to_series(self, args: pa.RecordBatch) -> list[Any]:
        import pandas as pd

        status.announce(self.function.label, -1)
        exact = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}.get
        with calling(self.function.label, "eval"):
            results = self.function.call(
                *(c.to_pandas(types_mapper=exact if c.null_count else None) for c in args.columns)
            )
            if len(results) != len(args):
                raise Misuse(f"it gave {len(results)} values for {len(args)} rows")
            nulls = pd.Series(results).isna()
            return [self.column.capture(None if is_null else result) for result, is_null in zip(results, nulls)]


def _capturing_each(capture: Capture | None) -> Capture:
    if capture is None:
        return lambda result: list(_items(result))
    return lambda result: [capture(item) for item in _items(result)]


def _items(result: Any) -> Iterable[Any]:
    return () if result is None else result


def _announced(values: Iterator[Any], label: str, places: list[int]) -> Iterator[Any]:
    for place in places:
        status.announce(label, place)
        yield from islice(values, 1)


def _required_arguments(call: Callable[..., Any]) -> int:
    return call.__code__.co_argcount - len(call.__defaults__ or ()) if inspect.isfunction(call) else 1
