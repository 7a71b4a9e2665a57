"""Columns of results. Each value is captured as it is appended, since it may be a live accumulator."""

from __future__ import annotations

import array
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import accumulate
from typing import Any

import pyarrow as pa

from transom._worker import worker_pb2 as pb
from transom._worker.columns import write_batch
from transom._worker.dynamic import exact_cell, key_cell, text_cell
from transom._worker.failures import Misuse
from transom._worker.fitting import fitter, show

_log = logging.getLogger("transom")


class ResultColumn:
    """`data_type` is None for dynamic results. With `chained`, they reach other Python functions unchanged."""

    def __init__(self, data_type: pa.DataType | None, *, chained: bool = False) -> None:
        self.type = data_type
        self.cells: list[Any] = []
        # A value of this type needs no capture.
        self.as_is = float if data_type == pa.float64() else type(None)
        self._dynamic_cell = exact_cell if chained else text_cell
        self.capture: Callable[[Any], Any] = self._dynamic_cell if data_type is None else fitter(data_type)

    def append(self, value: Any) -> None:
        self.cells.append(self.capture(value))

    def take(self) -> pa.Array:
        """Return the column, and start another."""
        cells, self.cells = self.cells, []
        return build_array(cells, pa.binary() if self.type is None else self.type)

    def take_misfits(self) -> pa.Array | None:
        """Move the values that do not fit the type to a dynamic column, if there are any."""
        return None


class _Misfit:
    def __init__(self, cell: bytes | None) -> None:
        self.cell = cell


class AnnotatedColumn(ResultColumn):
    """Results whose type is a return annotation. If `lenient`, that is a hint, and others are let through."""

    def __init__(self, hint: pa.DataType, label: str, *, chained: bool, lenient: bool) -> None:
        super().__init__(hint, chained=chained)
        self.hint, self._label, self._has_misfits = hint, label, False
        self._has_rounded = False
        self.capture = fitter(hint, self._let_through if lenient else self._refuse, self._warn_of_rounding)

    def _warn_of_rounding(self, value: Any) -> None:
        if not self._has_rounded:
            self._has_rounded = True
            _log.warning(
                "%s: the result %s is rounded to the float of its return annotation; "
                "to keep every digit, correct the annotation, or remove it",
                self._label,
                show(value),
            )

    def _refuse(self, value: Any) -> None:
        raise Misuse(
            f"the result {show(value)} does not fit the type {self.hint} of its return annotation, and what reads "
            "it here needs that one type; correct the annotation, or remove it"
        )

    def _let_through(self, value: Any) -> Any:
        self._warn()
        return _Misfit(self._dynamic_cell(value))

    def _warn(self) -> None:
        if not self._has_misfits:
            self._has_misfits = True
            _log.warning(
                "%s: a result does not fit the type %s of its return annotation, so it is taken as it is; "
                "correct the annotation, or remove it",
                self._label,
                self.hint,
            )

    def take_misfits(self) -> pa.Array | None:
        if not (self._has_misfits and _Misfit in map(type, self.cells)):
            return None
        misfits = [self._misfit_cell(cell) for cell in self.cells]
        self.cells = [None if type(cell) is _Misfit else cell for cell in self.cells]
        return build_array(misfits, pa.binary())

    def _misfit_cell(self, cell: Any) -> bytes | None:
        if type(cell) is _Misfit:
            return cell.cell
        # The host writes the rest as JSON, from which a function would not get these back.
        needs_pickle = self.hint == pa.binary() or (type(cell) is float and cell - cell != 0)
        return self._dynamic_cell(cell) if needs_pickle else None


class AnnotatedKeys(AnnotatedColumn):
    """Keys whose annotation is a hint. They are dynamic from the start, since stored keys cannot change type."""

    def __init__(self, hint: pa.DataType, label: str) -> None:
        super().__init__(hint, label, chained=True, lenient=True)
        self.type, self._fit = None, fitter(hint, self._let_through)
        self._usual = {pa.string(): str, pa.int64(): int, pa.float64(): float}.get(hint)
        self.capture, self.as_is = self._key_cell, type(None)

    def _key_cell(self, key: Any) -> bytes | None:
        if type(key) is self._usual:
            return key_cell(key)
        fitted = self._fit(key)
        # 1 is written as 1.0 if the annotation says so.
        return key_cell(fitted if type(fitted) in (int, float) and fitted == key else key)

    def _let_through(self, value: Any) -> None:
        self._warn()


class Output:
    """The rows of one output, and the firing or the call that made each."""

    def __init__(self, column: ResultColumn) -> None:
        self.column = column
        self.firings: list[int] = []

    def reset(self) -> None:
        self.firings, self.column.cells = [], []

    def write(self, value: Any, firing: int) -> None:
        self.column.append(value)
        self.firings.append(firing)

    def take_back(self, firing: int) -> None:
        """Drop the rows of the latest firing, which has failed."""
        while self.firings and self.firings[-1] == firing:
            self.firings.pop()
            self.column.cells.pop()


def rows_of(items: Any) -> Iterable[Any]:
    """What a function has returned in place of yielding."""
    if isinstance(items, (str, bytes, dict)) or not (items is None or isinstance(items, Iterable)):
        raise Misuse(f"it returned a {type(items).__name__}; yield each row, or return a list of them")
    return () if items is None else items


def write_outputs(rows: pb.Rows, outputs: list[Output]) -> None:
    """They are the columns of the same rows."""
    if outputs[0].firings:
        rows.origins = array.array("I", outputs[0].firings).tobytes()
        write_columns(rows, [output.column for output in outputs])


def write_columns(rows: pb.Rows, columns: list[ResultColumn]) -> None:
    for place, column in enumerate(columns):
        if (misfits := column.take_misfits()) is not None:
            rows.misfits[place] = write_batch([misfits])
    rows.record = write_batch([column.take() for column in columns])


def build_array(cells: list[Any], data_type: pa.DataType) -> pa.Array:
    """`pa.array` imports pandas where that is installed, which would double the worker's start-up."""
    if data_type in (pa.float64(), pa.int64()):
        typecode = "d" if data_type == pa.float64() else "q"
        with suppress(TypeError):  # There is a null.
            return pa.Array.from_buffers(data_type, len(cells), [None, pa.py_buffer(array.array(typecode, cells))])
        buffers = [pa.py_buffer(array.array(typecode, [0 if cell is None else cell for cell in cells]))]
    elif data_type in (pa.string(), pa.binary()):
        encoded = [b"" if cell is None else cell for cell in cells]
        buffers = [
            pa.py_buffer(array.array("i", accumulate(map(len, encoded), initial=0))),
            pa.py_buffer(b"".join(encoded)),
        ]
    elif data_type == pa.bool_():
        buffers = [_bitmap([bool(cell) for cell in cells])]
    else:
        return pa.array(cells, data_type)
    validity = _bitmap([cell is not None for cell in cells]) if None in cells else None
    return pa.Array.from_buffers(data_type, len(cells), [validity, *buffers])


def _bitmap(flags: list[bool]) -> pa.Buffer:
    import numpy as np

    return pa.py_buffer(np.packbits(np.frombuffer(bytes(flags), np.uint8), bitorder="little"))
