"""Columns of results. Each value is captured as it is appended, since it may be a live accumulator."""

from __future__ import annotations

import array
import math
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from typing import Any

import pyarrow as pa

from transom._worker.failures import Misuse
from transom._worker.fitting import fitter
from transom._worker.jsontext import to_json
from transom._worker.pickling import save


class ResultColumn:
    """`data_type` is None for dynamic results. With `chained`, they reach other Python functions unchanged."""

    def __init__(self, data_type: pa.DataType | None, *, chained: bool = False) -> None:
        self.type = data_type
        self.cells: list[Any] = []
        # A value of this type needs no capture.
        self.as_is = float if data_type == pa.float64() else type(None)
        self.capture: Callable[[Any], Any] = _dynamic_cell
        if data_type is not None:
            self.capture = fitter(data_type)
        elif chained:
            self.capture = _exact_cell

    def append(self, value: Any) -> None:
        self.cells.append(self.capture(value))

    def take(self) -> pa.Array:
        """Return the column, and start another."""
        cells, self.cells = self.cells, []
        return build_array(cells, pa.binary() if self.type is None else self.type)


def _dynamic_cell(value: Any) -> bytes | None:
    text = b"null" if value is None else to_json(value)
    return None if text == b"null" else text


def _exact_cell(value: Any) -> bytes | None:
    kind = type(value)
    if value is None or kind in (int, str, bool) or (kind is float and math.isfinite(value)):
        return _dynamic_cell(value)
    try:
        text = to_json(value)
    except (Misuse, RecursionError):  # The next function needs only the pickle.
        text = to_json(repr(value))
    return b"%b\0%b" % (text, save(value))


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
