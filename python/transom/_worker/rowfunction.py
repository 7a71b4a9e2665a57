"""Runs one map, flat-map, filter, key or time function on some rows."""

from __future__ import annotations

import inspect
import struct
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from json.encoder import encode_basestring
from typing import Any

import numpy as np
import pyarrow as pa

from transom._worker import parcels, status
from transom._worker import worker_pb2 as pb
from transom._worker.columns import read_schema, write_batch, write_type
from transom._worker.compiling import describe
from transom._worker.dynamic import key_cell
from transom._worker.failures import Failed, Misuse, blame, calling, forget_traceback, reason
from transom._worker.functions import UserFunction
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


class RowFunction:
    def __init__(self, request: pb.OpenTransform) -> None:
        self.args, self.role, self.rejects = read_schema(request.args), request.role, request.rejects
        self.function = function = UserFunction(request.function, request.code, METHODS[request.role], plain=True)
        self.call: Callable[..., Any] = function.call
        self.read: RowReader = positional
        self.takes_time = False
        self._is_spread = bool(
            function.declaration or function.style == "eval" or request.function.value == "arguments"
        )
        if self._is_spread:
            function.take_arguments(len(self.args))
            self.call = lambda row: function.call(*row)
        else:
            self.takes_time = self.role == "time" and bool(function.style or _required_arguments(function.call) == 2)
            function.require_arguments(function.call, 1 + self.takes_time)
            self.read = function.reader(self.args)
        self.column = self._result_column(request.lenient)
        self.plain_types = self._find_plain_types()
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
        parcel = self.function.parcel
        call = parcels.load_twin(parcel.twin) if parcel is not None and parcel.twin else self.function.call
        entries = {"call": (call, count)}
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

    def _find_plain_types(self) -> frozenset[type]:
        """The types of result that are not captured one by one. None can change or fail."""
        if self.role in ("filter", "flat_map") or self.function.is_pandas:
            return frozenset()
        if self.role == "time" and self.column.type is not None:  # The row of a null has to be shown.
            return frozenset([self.column.as_is]) - {type(None)}
        if self.role == "map" or self.column.type is not None or isinstance(self.column, AnnotatedKeys):
            return frozenset([self.column.as_is])
        return frozenset([int, str] if self.role == "key" else [int])

    @property
    def results_wear(self) -> bool:
        """Whether reading a value that it has given may change that."""
        return self.effects.members_wear if self.role == "flat_map" else self.effects.wears

    def write(self, cells: list[Any], rows: pb.Rows) -> None:
        if int in self.plain_types:
            rows.record = write_batch([self._numbers_or_cells(cells)])
        else:
            self.column.cells = cells
            write_columns(rows, [self.column])

    def _numbers_or_cells(self, cells: list[Any]) -> pa.Array:
        """Whole numbers are the commonest times and keys, and the host spells them sooner."""
        with suppress(struct.error):
            numbers = struct.pack(f"{len(cells)}q", *cells)
            return pa.Array.from_buffers(pa.int64(), len(cells), [None, pa.py_buffer(numbers)])
        with suppress(TypeError, UnicodeEncodeError):
            return _quoted(cells)
        capture, plain = self.column.capture, self.plain_types
        return build_array([capture(cell) if type(cell) in plain else cell for cell in cells], pa.binary())

    def blame(self, error: BaseException, row: int) -> Failed:
        return blame(error, self.function.label, self.function.style or self.role, row)

    def reject(self, failed: Failed, applied: pb.Applied) -> bool:
        """Note a row to reject, unless the failure is fatal."""
        if not self.rejects or not issubclass(type(failed.error), Exception):
            return False
        applied.failures.add(
            function=failed.function, method=failed.method, position=failed.position, message=reason(failed)
        )
        forget_traceback(failed.error)
        return True

    def apply_to_series(self, args: pa.RecordBatch) -> list[Any]:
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


def _quoted(texts: list[str]) -> pa.Array:
    """The JSON of each."""
    whole = "".join(texts)
    if not whole.isascii() or len(encode_basestring(whole)) > len(whole) + 2:
        return build_array(list(map(str.encode, map(encode_basestring, texts))), pa.binary())
    offsets = np.fromiter(chain([-2], map(len, texts)), np.int32) + np.int32(2)
    data = '"{}"'.format('""'.join(texts)).encode()
    buffers = [None, pa.py_buffer(offsets.cumsum(dtype=np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.binary(), len(texts), buffers)


def _required_arguments(call: Callable[..., Any]) -> int:
    return call.__code__.co_argcount - len(call.__defaults__ or ()) if inspect.isfunction(call) else 1
