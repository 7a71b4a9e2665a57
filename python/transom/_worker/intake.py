"""How the host's columns reach one function.

After a function's arguments, a batch may have notes: further columns, which say more about those.
"""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import compress, repeat
from typing import Any

import pyarrow as pa

from transom._worker import worker_pb2 as pb
from transom._worker.columns import column_values, unpack_bits
from transom._worker.records import UnreadTime

# A struct with a field for each column that some rows lack, which is true in those rows.
_ABSENT = "transom.absent"


class Intake:
    def __init__(self) -> None:
        # The arguments that the function has said it takes as a Decimal, and those that it takes as times.
        self.decimals: set[int] = set()
        self.times: dict[int, type] = {}
        self.reads_notes = False
        # What a row is made into, and whether that is done only to the one column's dicts.
        self.shape: Any = None
        self.reshapes = False
        self._columns: list[int] = []
        self._floats: list[int] = []
        self._first_note = 0

    def connect(self, args: pa.Schema, columns: Sequence[int], floats: Iterable[int], reply: pb.Reply) -> None:
        """`columns` are the function's among the operator's `args`, of which `floats` are computed decimals."""
        self._columns, self._first_note = list(columns), len(args)
        self._floats = [i for i, column in enumerate(columns) if column in floats and i not in self.decimals]
        for place, kind in self.times.items():
            field, is_date = args.field(columns[place]), kind is datetime.date
            if not (pa.types.is_date if is_date else pa.types.is_timestamp)(field.type):
                reply.time_fields.add(column=columns[place], note=_time_note(field.name, kind), is_date=is_date)

    def take(self, args: pa.RecordBatch | None) -> pa.RecordBatch | None:
        """The function's arguments, and the notes if it reads them."""
        if args is None or not self._columns:
            return None
        notes = range(self._first_note, args.num_columns) if self.reads_notes else ()
        return with_floats(args.select([*self._columns, *notes]), self._floats)


def with_floats(batch: pa.RecordBatch | None, places: Sequence[int]) -> pa.RecordBatch | None:
    if batch is None or not places:
        return batch
    columns, fields = batch.columns, list(batch.schema)
    for place in places:
        if pa.types.is_decimal(fields[place].type):
            # Only by way of text is it the nearest float.
            columns[place] = columns[place].cast(pa.string()).cast(pa.float64())
            fields[place] = fields[place].with_type(pa.float64())
    return pa.RecordBatch.from_arrays(columns, schema=pa.schema(fields))


def _time_note(name: str, kind: type) -> str:
    return f"transom.{kind.__name__}.{name}"


def _where_null(flags: bytes, values: pa.Array) -> bytes:
    if values.null_count == len(values):
        return flags
    if not values.null_count:
        return bytes(len(flags))
    return (int.from_bytes(flags, "big") & ~int.from_bytes(unpack_bits(values, 0), "big")).to_bytes(len(flags), "big")


class Notes:
    """Those of one batch, whose arguments have the given names."""

    def __init__(self, batch: pa.RecordBatch, names: tuple[str, ...]) -> None:
        self._batch, self._names = batch, names
        self._notes = dict(zip(batch.schema.names[len(names) :], batch.columns[len(names) :]))

    def absent_flags(self) -> dict[str, bytes]:
        """For each argument that some rows lack, a byte for each row that says whether it does: only a null can."""
        note = self._notes.get(_ABSENT)
        flags = () if note is None else zip(note.type, note.flatten())
        return {
            field.name: _where_null(unpack_bits(column, 1), self._batch.column(self._names.index(field.name)))
            for field, column in flags
            if field.name in self._names
        }

    def absent(self) -> Iterator[frozenset[int]]:
        """For each row, the arguments that it lacks."""
        flags = self.absent_flags()
        places = tuple(place for place, name in enumerate(self._names) if name in flags)
        if not places:
            return repeat(frozenset())
        return map(_chosen, repeat(places), zip(*(flags[self._names[place]] for place in places)))

    def times(self, place: int, kind: type, values: list[Any]) -> list[Any]:
        """An argument's values as the host has read them."""
        note = self._notes.get(_time_note(self._names[place], kind))
        if note is None:
            return values
        times, faults = (column_values(column, field) for column, field in zip(note.flatten(), note.type))
        return [time if fault is None else UnreadTime(fault) for time, fault in zip(times, faults)]


@lru_cache(4096)
def _chosen(places: tuple[int, ...], flags: tuple[int, ...]) -> frozenset[int]:
    return frozenset(compress(places, flags))
