"""Arrow columns as Python values. Each fast path gives what `to_pylist` would."""

from __future__ import annotations

import array
import io
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from transom._worker import dynamic
from transom._worker.times import time_values

_TYPECODES = {pa.float64(): "d", pa.int64(): "q", pa.int32(): "i", pa.float32(): "f"}


def read_schema(data: bytes) -> pa.Schema:
    return pa.ipc.open_stream(data).schema if data else pa.schema([])


def read_batch(data: bytes) -> pa.RecordBatch | None:
    return pa.ipc.open_stream(data).read_next_batch() if data else None


def write_batch(columns: list[pa.Array]) -> bytes:
    batch = pa.RecordBatch.from_arrays(columns, names=[str(i) for i in range(len(columns))])
    return _write(batch.schema, [batch])


def write_type(data_type: pa.DataType | None) -> bytes:
    return b"" if data_type is None else _write(pa.schema([("result", data_type)]), [])


def _write(schema: pa.Schema, batches: list[pa.RecordBatch]) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
    return bytes(sink.getvalue())


def uint32s(data: bytes) -> array.array[int]:
    return array.array("I", data)


def is_dynamic(field: pa.Field) -> bool:
    return bool(field.metadata) and field.metadata.get(b"transom") == b"dynamic"


def is_tuple(names: Iterable[str]) -> bool:
    return all(name == f"f{i}" for i, name in enumerate(names))


class ObjectBatch:
    """Stands in for a batch of one dynamic column whose values are at hand."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.values = values


def values_of(batch: pa.RecordBatch | ObjectBatch | None) -> list[Iterable[Any]]:
    if isinstance(batch, ObjectBatch):
        return [batch.values]
    return [] if batch is None else [column_values(*pair) for pair in zip(batch.columns, batch.schema)]


def column_values(column: pa.Array, field: pa.Field) -> Iterable[Any]:
    """A map is a dict, and a struct whose fields are f0, f1 and so on is a tuple."""
    if is_dynamic(field):
        return map(dynamic.decode, _present_values(column) if not column.null_count else column.to_pylist())
    if column.null_count == len(column):
        return [None] * len(column)
    values = time_values(column, field.name) if pa.types.is_temporal(column.type) else _present_values(column)
    if not column.null_count or (isinstance(values, list) and not pa.types.is_nested(column.type)):
        return values
    return [value if valid else None for value, valid in zip(values, unpack_bits(column, 0))]


def unpack_bits(column: pa.Array, buffer: int) -> bytes:
    """A byte for each row of a bitmap: 0 is the validity, and 1 has the values of a column of truth values."""
    bits = np.unpackbits(np.frombuffer(column.buffers()[buffer], np.uint8), bitorder="little")
    return bits[column.offset : column.offset + len(column)].tobytes()


def _present_values(column: pa.Array) -> Iterable[Any]:
    """The values; only a list of scalars is sure to hold None for a null."""
    kind = column.type
    if kind in _TYPECODES:
        return _numbers(column.buffers()[1], _TYPECODES[kind], column.offset, len(column))
    if kind == pa.string() or kind == pa.binary():
        return _texts(column)
    if _is_repeated_text(column):
        # Equal rows share one value.
        entries = list(column_values(column.dictionary, pa.field("", kind.value_type)))
        return map(entries.__getitem__, _numbers(column.indices.buffers()[1], "I", column.indices.offset, len(column)))
    if pa.types.is_struct(kind):
        children = [column_values(column.field(i), field) for i, field in enumerate(kind)]
        names = [field.name for field in kind]
        return zip(*children) if is_tuple(names) else (dict(zip(names, row)) for row in zip(*children))
    if pa.types.is_map(kind) or pa.types.is_list(kind):
        return _collections(column)
    values: list[Any] = column.to_pylist()
    return values


def _is_repeated_text(column: pa.Array) -> bool:
    kind = column.type
    is_text = pa.types.is_dictionary(kind) and kind.value_type in (pa.string(), pa.binary())
    return bool(is_text and kind.index_type == pa.uint32() and not column.null_count)


def _numbers(buffer: pa.Buffer, typecode: str, first: int, count: int) -> array.array[Any]:
    # Iterating an array makes each number just as it is needed, which beats building a list.
    numbers = array.array(typecode)
    numbers.frombytes(buffer.slice(first * numbers.itemsize, count * numbers.itemsize))
    return numbers


def _texts(column: pa.Array) -> Iterable[Any]:
    _, offsets, data = column.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(column) + 1, 4 * column.offset)
    raw = b"" if data is None else data[int(bounds[0]) : int(bounds[-1])].to_pybytes()
    pieces = map(io.BytesIO(raw).read, np.diff(bounds).tolist())
    if column.type == pa.binary():
        return pieces
    return map(bytes.decode, pieces) if raw.isascii() else (piece.decode(errors="replace") for piece in pieces)


def _collections(column: pa.Array) -> Iterable[Any]:
    bounds = _numbers(column.buffers()[1], "i", column.offset, len(column) + 1)
    members = column.values.slice(bounds[0], bounds[-1] - bounds[0])
    spans = (slice(start - bounds[0], end - bounds[0]) for start, end in zip(bounds, bounds[1:]))
    if pa.types.is_list(column.type):
        return map(list(column_values(members, column.type.value_field)).__getitem__, spans)
    keys = column_values(members.field(0), column.type.key_field)
    pairs = list(zip(keys, column_values(members.field(1), column.type.item_field)))
    return (dict(pairs[span]) for span in spans)
