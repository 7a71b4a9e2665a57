"""Reads and writes the files of a CsvSchema. The host cuts and checks the records, and gives each as a JSON array."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal, InvalidOperation
from functools import partial
from typing import Any

from transom._job import verdicts
from transom._job.connector import Reading, Writing
from transom._job.filecsvschema import CELL_TYPES, Column, CsvSchema
from transom._job.filesinks import BulkWriterFactory
from transom._job.filesources import StreamFormat
from transom._job.printing import java_double, java_float
from transom._shape import Shape
from transom.row import Row, row_maker
from transom.types import TypeInformation, Types

# It gives None for a value that is written as null.
_Spell = Callable[[Any], "str | None"]

# Flink quotes any longer text without looking at it.
_LONGEST_BARE = 24
_NO_CHARACTER = -1
_decode_json = json.JSONDecoder().raw_decode


class CsvReaderFormat(StreamFormat):
    @staticmethod
    def for_schema(schema: CsvSchema) -> CsvReaderFormat:
        _check_columns(schema)
        columns = schema._columns
        settings = {
            "columns": list(map(_host_column, columns)),
            "separator": ord(schema._separator),
            "quote": ord(schema._quote) if schema._quote else _NO_CHARACTER,
            "escape": ord(schema._escape) if schema._escape not in ("", schema._quote) else _NO_CHARACTER,
            "comments": schema._allows_comments,
            "null": schema._null,
            "header": schema._has_header,
            "strict_header": schema._has_strict_header,
            "skip_first": schema._skips_first_row,
        }
        row = Types.ROW_NAMED([column.name for column in columns], map(_type_of, columns))
        return CsvReaderFormat(Reading("file", {"csv": settings}, row, RecordDecoder(columns)))


class CsvBulkWriters(BulkWriterFactory):
    def __init__(self, schema: CsvSchema) -> None:
        self._schema = schema

    @staticmethod
    def for_schema(schema: CsvSchema) -> BulkWriterFactory:
        _check_columns(schema)
        return CsvBulkWriters(schema)

    def _lines(self, values: TypeInformation) -> Writing:
        encoder = RecordEncoder(self._schema)
        ending = self._schema._line_separator
        header = encoder.header() + ending if self._schema._has_header else ""
        return Writing("file", {"header": header, "ending": ending}, encoder, Types.STRING())


def _check_columns(schema: CsvSchema) -> None:
    if not schema.size():
        verdicts.object_to("the CsvSchema has no columns; add one for each field of the file")


def _type_of(column: Column) -> TypeInformation:
    cell = CELL_TYPES[column.cell.kind]
    return cell if column.element_separator is None else Types.OBJECT_ARRAY(cell)


def _host_column(column: Column) -> dict[str, Any]:
    kind = column.cell.kind.rstrip("0123456789")
    return {
        "name": column.name,
        "kind": kind,
        "bits": int(column.cell.kind.removeprefix(kind) or 0),
        "precision": column.cell.precision,
        "scale": column.cell.scale,
        "element_separator": column.element_separator or "",
    }


class RecordDecoder:
    def __init__(self, columns: tuple[Column, ...]) -> None:
        self._columns = columns
        self._make = row_maker(column.name for column in columns)
        self._decimals = [at for at, column in enumerate(columns) if column.cell.kind == "decimal"]

    def __reduce__(self) -> tuple[Any, ...]:
        return RecordDecoder, (self._columns,)

    def __call__(self, record: str) -> tuple[Row]:
        cells = _decode_json(record)[0]
        for at in self._decimals:
            cells[at] = _decimals(cells[at])
        return (self._make(cells),)


def _decimals(cell: Any) -> Any:
    if isinstance(cell, list):
        return list(map(_decimals, cell))
    return None if cell is None else Decimal(cell)


class RecordEncoder:
    """Writes a Row's fields by position, with no line separator."""

    def __init__(self, schema: CsvSchema) -> None:
        self._schema = schema
        self._null = schema._null or ""
        self._spellers = [self._field_speller(column) for column in schema._columns]
        # Flink quotes text with any character up to the greatest of these, though most need no quotes.
        greatest = max(schema._separator, schema._quote, schema._line_separator[:1])
        escape = schema._escape or "\\"
        self._unsafe = re.compile(f"[\0-{re.escape(greatest)}{re.escape(escape)}]")

    def __reduce__(self) -> tuple[Any, ...]:
        return RecordEncoder, (self._schema,)

    def header(self) -> str:
        return self._schema._separator.join(self._quote(column.name) for column in self._schema._columns)

    def __call__(self, row: Any) -> str:
        if not isinstance(row, (Row, tuple, list)) or len(row) != len(self._spellers):
            raise ValueError(f"{self._schema!r} takes a Row of {len(self._spellers)} fields, and got {row!r}")
        return self._schema._separator.join(map(self._cell, self._spellers, row))

    def _cell(self, spell: _Spell, value: Any) -> str:
        text = None if value is None else spell(value)
        return self._null if text is None else text

    def _field_speller(self, column: Column) -> _Spell:
        spell = partial(_decimal, column.cell) if column.cell.kind == "decimal" else _SPELLERS[column.cell.kind]
        separator = column.element_separator
        if separator is not None:
            return lambda items: self._quote(separator.join([self._cell(spell, item) for item in items]))
        return self._quote if column.cell.kind == "string" else spell

    def _quote(self, text: str) -> str:
        if not isinstance(text, str):
            raise TypeError(f"a string column of {self._schema!r} got {text!r}")
        quote, escape = self._schema._quote, self._schema._escape
        length = len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2
        if not quote or (length <= _LONGEST_BARE and not self._unsafe.search(text)):
            return text
        if escape not in ("", quote):
            text = text.replace(escape, escape * 2)
        return quote + text.replace(quote, quote * 2) + quote


def _decimal(shape: Shape, value: Any) -> str | None:
    """As in Flink, one that does not fit is null, and 100 is 1E+2."""
    context = Context(prec=shape.precision, rounding=ROUND_HALF_UP)
    number = Decimal(value)
    try:
        rounded = number.quantize(Decimal(1).scaleb(-shape.scale), context=context)
    except InvalidOperation:
        return None
    return str(rounded.normalize(context)) if rounded else "0"


_SPELLERS: dict[str, _Spell] = {
    **dict.fromkeys(["int8", "int16", "int32", "int64"], "{:d}".format),
    "string": str,
    "bool": lambda value: "true" if value else "false",
    "float32": java_float,
    "float64": lambda value: java_double(float(value)),
}
