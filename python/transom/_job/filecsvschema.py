"""CsvSchema: the columns of a CSV file, by position, and the characters that divide them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from transom._job import verdicts
from transom._shape import Shape, shape_of
from transom.types import DataType, TypeInformation, Types

# The kinds of Shape that a cell may have, with their types in a stream.
CELL_TYPES: dict[str, TypeInformation] = {
    "string": Types.STRING(),
    "bool": Types.BOOLEAN(),
    "int8": Types.BYTE(),
    "int16": Types.SHORT(),
    "int32": Types.INT(),
    "int64": Types.LONG(),
    "float32": Types.FLOAT(),
    "float64": Types.DOUBLE(),
    "decimal": Types.BIG_DEC(),
}


@dataclass(frozen=True)
class Column:
    name: str
    cell: Shape
    # It is None unless the column holds arrays of such cells. In a builder, an empty one stands for the schema's.
    element_separator: str | None = None


@dataclass(frozen=True, repr=False)
class CsvSchema:
    _columns: tuple[Column, ...] = ()
    _separator: str = ","
    _element_separator: str = ";"
    _line_separator: str = "\n"
    # These two are empty if there is none.
    _quote: str = '"'
    _escape: str = ""
    _null: str | None = None
    _allows_comments: bool = False
    _has_header: bool = False
    _has_strict_header: bool = False
    _skips_first_row: bool = False

    @staticmethod
    def builder() -> CsvSchemaBuilder:
        return CsvSchemaBuilder()

    def size(self) -> int:
        return len(self._columns)

    __len__ = size

    def __repr__(self) -> str:
        return f"CsvSchema({', '.join(column.name for column in self._columns)})"


class CsvSchemaBuilder:
    def __init__(self) -> None:
        self._schema = CsvSchema()

    def _set(self, **settings: Any) -> CsvSchemaBuilder:
        self._schema = replace(self._schema, **settings)
        return self

    def _add(self, *columns: Column) -> CsvSchemaBuilder:
        return self._set(_columns=self._schema._columns + columns)

    def build(self) -> CsvSchema:
        return replace(self._schema, _columns=tuple(map(self._completed, self._schema._columns)))

    def _completed(self, column: Column) -> Column:
        if column.element_separator != "":
            return column
        if not self._schema._element_separator:
            verdicts.object_to(f"the array column {column.name!r} needs a separator")
        return replace(column, element_separator=self._schema._element_separator)

    def add_array_column(
        self, name: str, separator: str = ";", element_type: DataType | None = None
    ) -> CsvSchemaBuilder:
        return self._add(Column(name, _cell(name, element_type, "string"), separator or ""))

    def add_boolean_column(self, name: str) -> CsvSchemaBuilder:
        return self._add(Column(name, Shape("bool")))

    def add_number_column(self, name: str, number_type: DataType | None = None) -> CsvSchemaBuilder:
        return self._add(Column(name, _cell(name, number_type, "int64")))

    def add_string_column(self, name: str) -> CsvSchemaBuilder:
        return self._add(Column(name, Shape("string")))

    def add_columns_from(self, schema: CsvSchema) -> CsvSchemaBuilder:
        return self._add(*schema._columns)

    def clear_columns(self) -> CsvSchemaBuilder:
        return self._set(_columns=())

    def set_allow_comments(self, allow: bool = True) -> CsvSchemaBuilder:
        return self._set(_allows_comments=bool(allow))

    def set_any_property_name(self, name: str) -> CsvSchemaBuilder:
        verdicts.refuse("CsvSchemaBuilder.set_any_property_name", "add a column for each field of the file")
        return self

    def disable_array_element_separator(self) -> CsvSchemaBuilder:
        return self._set(_element_separator="")

    def remove_array_element_separator(self, index: int) -> CsvSchemaBuilder:
        columns = list(self._schema._columns)
        if columns[index].element_separator:
            columns[index] = replace(columns[index], element_separator="")
        return self._set(_columns=tuple(columns))

    def set_array_element_separator(self, separator: str) -> CsvSchemaBuilder:
        return self._set(_element_separator=separator)

    def set_column_separator(self, char: str) -> CsvSchemaBuilder:
        return self._set(_separator=_character("separator", char))

    def disable_escape_char(self) -> CsvSchemaBuilder:
        return self._set(_escape="")

    def set_escape_char(self, char: str) -> CsvSchemaBuilder:
        return self._set(_escape=_character("escape", char))

    def set_line_separator(self, separator: str) -> CsvSchemaBuilder:
        return self._set(_line_separator=separator)

    def set_null_value(self, null_value: str) -> CsvSchemaBuilder:
        return self._set(_null=null_value)

    def disable_quote_char(self) -> CsvSchemaBuilder:
        return self._set(_quote="")

    def set_quote_char(self, char: str) -> CsvSchemaBuilder:
        return self._set(_quote=_character("quote", char))

    def set_skip_first_data_row(self, skip: bool = True) -> CsvSchemaBuilder:
        return self._set(_skips_first_row=bool(skip))

    def set_strict_headers(self, strict: bool = True) -> CsvSchemaBuilder:
        return self._set(_has_strict_header=bool(strict))

    def set_use_header(self, use: bool = True) -> CsvSchemaBuilder:
        return self._set(_has_header=bool(use))

    def size(self) -> int:
        return self._schema.size()

    __len__ = size


def _cell(column: str, declared: DataType | None, usual: str) -> Shape:
    shape = Shape(usual) if declared is None else shape_of(declared)
    if shape is not None and shape.kind in CELL_TYPES:
        return shape
    verdicts.refuse(f"the type of the CSV column {column!r}", "use add_string_column, and convert the text in a map")
    return Shape(usual)


def _character(role: str, text: str) -> str:
    if len(text) != 1:
        raise ValueError(f"the {role} of a CsvSchema must be one character, and is {text!r}")
    return text
