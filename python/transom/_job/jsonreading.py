"""Makes Rows of JSON messages, with the coercions of Flink's JsonRowDeserializationSchema."""

from __future__ import annotations

import json
import re
from datetime import date, datetime, time
from decimal import Context, Decimal
from typing import Any

from transom._job.declared import to_float32
from transom._job.javavalues import (
    ARRAYS,
    BYTES,
    MISFITS,
    PARSERS,
    Convert,
    UnsupportedType,
    matching,
    microseconds,
    or_none,
)
from transom._job.jsonwriting import quote
from transom._job.printing import java_double
from transom._typeinfo import MapTypeInfo, PrimitiveArrayTypeInfo, RowTypeInfo, TypeInformation, Types
from transom.row import Row, row_maker

_DAY = r"(\d{4})-(\d\d)-(\d\d)"
_CLOCK = r"(\d\d):(\d\d):(\d\d)"
_DATE = re.compile(_DAY)
_TIME = re.compile(rf"{_CLOCK}(?:\.0{{0,9}})?Z")
_TIMESTAMP = re.compile(rf"{_DAY}T{_CLOCK}(?:\.(\d{{0,9}}))?Z")
_LIMITS = {Types.INT(): 2**31, Types.LONG(): 2**63}


class JsonDecoder:
    """Gives a message's Row, or nothing for `null` and for what it may ignore."""

    def __init__(self, row: RowTypeInfo, needs_fields: bool, ignores_errors: bool) -> None:
        self._arguments = (row, needs_fields, ignores_errors)
        self._needs_fields = needs_fields
        self._ignores_errors = ignores_errors
        self._has_decimals = False
        self._convert = self._converter(row)
        parse_float = _exact if self._has_decimals else None
        self._parse = json.JSONDecoder(parse_float=parse_float, parse_constant=_refuse_constant).raw_decode

    def __reduce__(self) -> tuple[Any, ...]:
        return JsonDecoder, self._arguments

    def __call__(self, message: str) -> tuple[Row, ...]:
        try:
            node = self._parse(message.lstrip("\ufeff \t\r\n"))[0]
            row = None if node is None else self._convert(node)
        except (*MISFITS, RecursionError) as error:
            if self._ignores_errors:
                return ()
            raise ValueError(f"the JSON row schema cannot read {message[:200]!r}: {error}") from None
        return () if row is None else (row,)

    def _converter(self, declared: TypeInformation) -> Convert:
        """It takes any node but null."""
        if isinstance(declared, RowTypeInfo):
            convert = self._row_converter(declared)
        elif isinstance(declared, MapTypeInfo):
            convert = self._map_converter(declared)
        elif isinstance(declared, ARRAYS) and declared != BYTES:
            convert = self._array_converter(declared.elem_type, isinstance(declared, PrimitiveArrayTypeInfo))
        else:
            self._has_decimals |= declared == Types.BIG_DEC()
            convert = _scalar_converter(declared)
        return or_none(convert) if self._ignores_errors else convert

    def _row_converter(self, declared: RowTypeInfo) -> Convert:
        names = declared.get_field_names()
        fields = [(name, self._converter(member)) for name, member in zip(names, declared.get_field_types())]
        required = names if self._needs_fields else []
        make = row_maker(names)

        def convert(node: Any) -> Row:
            if type(node) is not dict:
                raise ValueError(f"{_spell(node)} is not an object")
            for name in required:
                if name not in node:
                    raise ValueError(f"the field {name!r} is missing")
            values = []
            for name, convert_field in fields:
                value = node.get(name)
                values.append(None if value is None else convert_field(value))
            return make(values)

        return convert

    def _map_converter(self, declared: MapTypeInfo) -> Convert:
        convert_key = self._converter(declared._key_type_info)
        convert_value = self._converter(declared._value_type_info)

        def convert(node: Any) -> dict[Any, Any]:
            entries = node.items() if type(node) is dict else ()
            return {convert_key(key): None if value is None else convert_value(value) for key, value in entries}

        return convert

    def _array_converter(self, element: TypeInformation, is_primitive: bool) -> Convert:
        convert_element = self._converter(element)
        null = convert_element(0) if is_primitive else None

        def convert(node: Any) -> list[Any]:
            if type(node) is not list:
                raise ValueError(f"{_spell(node)} is not an array")
            return [null if item is None else convert_element(item) for item in node]

        return convert


def _scalar_converter(declared: TypeInformation) -> Convert:
    parse = _TIME_PARSERS.get(declared) or PARSERS.get(declared)
    if parse is None:
        raise UnsupportedType(declared)

    def from_text(node: Any) -> Any:
        return parse(node if type(node) is str else _spell(node))

    if declared in _LIMITS:
        limit = _LIMITS[declared]
        numbers = (int, float, Decimal)
        return lambda node: int(node) if type(node) in numbers and -limit <= node < limit else from_text(node)
    if declared == Types.STRING():
        return lambda node: node if type(node) is str else _spell(node)
    if declared == Types.BOOLEAN():
        return lambda node: node if type(node) is bool else from_text(node)
    if declared == Types.DOUBLE():
        return lambda node: node if type(node) is float else from_text(node)
    if declared == Types.FLOAT():
        return lambda node: to_float32(node) if type(node) is float else from_text(node)
    if declared == BYTES:
        return lambda node: parse(node) if type(node) is str else None
    return from_text


def _spell(node: Any) -> str:
    """A node as compact JSON, with Java's numbers."""
    if isinstance(node, dict):
        return "{" + ",".join(f"{quote(name)}:{_spell(value)}" for name, value in node.items()) + "}"
    if isinstance(node, list):
        return "[" + ",".join(map(_spell, node)) + "]"
    if isinstance(node, str):
        return quote(node)
    if isinstance(node, float):
        return java_double(node)
    return json.dumps(node) if node is None or isinstance(node, bool) else str(node)


def _exact(text: str) -> Decimal:
    """If any field is a decimal, Flink reads every fraction as one, and drops its trailing zeros."""
    return Decimal(text).normalize(Context(prec=len(text)))


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def _parse_date(text: str) -> date:
    return date(*map(int, matching(_DATE, text, "a date such as 2024-03-01").groups()))


def _parse_time(text: str) -> time:
    hour, minute, second = map(int, matching(_TIME, text, "a time such as 09:30:00Z").groups())
    return time(hour, minute, second)


def _parse_timestamp(text: str) -> datetime:
    *parts, fraction = matching(_TIMESTAMP, text, "a timestamp such as 2024-03-01T09:30:00.5Z").groups()
    year, month, day, hour, minute, second = map(int, parts)
    return datetime(year, month, day, hour, minute, second, microseconds(fraction))


_TIME_PARSERS: dict[TypeInformation, Convert] = {
    Types.SQL_DATE(): _parse_date,
    Types.SQL_TIME(): _parse_time,
    Types.SQL_TIMESTAMP(): _parse_timestamp,
}
