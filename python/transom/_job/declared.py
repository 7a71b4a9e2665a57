"""Gives a value the form of its declared type, as its trip through Flink's JVM would."""

from __future__ import annotations

import ctypes
import datetime
from collections.abc import Callable, Mapping
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import Any

from transom import _typeinfo as kinds
from transom._describing import printable
from transom._typeinfo import TypeInformation, Types
from transom.row import Row, RowKind, row_maker
from transom.time import Instant

Convert = Callable[[Any], Any]

_LONGEST_SHOWN = 200
INTEGER_BITS = {Types.BYTE(): 8, Types.SHORT(): 16, Types.INT(): 32, Types.LONG(): 64, Types.BIG_INT(): 64}


def converter(declared: TypeInformation, scalars: Mapping[TypeInformation, Convert] | None = None) -> Convert:
    """`scalars` replaces the conversions of some types, at any depth. A value that does not fit is a TypeError."""
    return unchanged if is_pickled(declared) else partial(_checked, declared, _conversion(declared, scalars or {}))


def is_pickled(declared: TypeInformation) -> bool:
    return isinstance(declared, kinds.PickledBytesTypeInfo)


def unchanged(value: Any) -> Any:
    return value


def to_float32(number: float) -> float:
    return ctypes.c_float(number).value


def _checked(declared: TypeInformation, convert: Convert, value: Any) -> Any:
    try:
        return convert(value)
    except (TypeError, ValueError, OverflowError, LookupError, AttributeError, InvalidOperation):
        text = printable(repr(value), _LONGEST_SHOWN)
        raise TypeError(f"{text} does not fit the declared type {_name(declared)}; correct one of the two") from None


def _name(declared: TypeInformation) -> str:
    if isinstance(declared, kinds.RowTypeInfo):
        fields = zip(declared.get_field_names(), map(_name, declared.get_field_types()))
        return f"Row({', '.join(map(': '.join, fields))})"
    if isinstance(declared, kinds.TupleTypeInfo):
        return f"Tuple({', '.join(map(_name, declared.get_field_types()))})"
    return repr(declared) if isinstance(declared, kinds.BasicTypeInfo) else type(declared).__name__[: -len("TypeInfo")]


def _conversion(declared: TypeInformation, scalars: Mapping[TypeInformation, Convert]) -> Convert:
    of = partial(_conversion, scalars=scalars)
    if declared in scalars:
        return scalars[declared]
    if isinstance(declared, kinds.RowTypeInfo):
        return _RowConversion(declared.get_field_names(), [of(each) for each in declared.get_field_types()])
    if isinstance(declared, kinds.TupleTypeInfo):
        return partial(_tuple, [of(each) for each in declared.get_field_types()])
    if declared == Types.PRIMITIVE_ARRAY(Types.BYTE()):
        return _bytes
    if isinstance(declared, kinds._SequenceTypeInfo):
        return partial(_list, of(declared.elem_type))
    if isinstance(declared, kinds.MapTypeInfo):
        return partial(_map, of(declared._key_type_info), of(declared._value_type_info))
    if declared in INTEGER_BITS:
        return partial(_integer, 1 << INTEGER_BITS[declared] - 1)
    return _SCALARS.get(declared, unchanged)


class _RowConversion:
    def __init__(self, names: list[str], fields: list[Convert]) -> None:
        self._names, self._fields, self._make = names, list(enumerate(fields)), row_maker(names)

    def __call__(self, value: Any) -> Row:
        values = self._values_of(value)
        row = self._make([None if values[at] is None else convert(values[at]) for at, convert in self._fields])
        if isinstance(value, Row) and value._row_kind is not RowKind.INSERT:
            row.set_row_kind(value._row_kind)
        return row

    def _values_of(self, value: Any) -> Any:
        if isinstance(value, Row):
            return value._values if value._names() in (None, self._names) else value.get_fields_by_names(self._names)
        return [value.get(name) for name in self._names] if isinstance(value, dict) else _sequence(value)

    def __reduce__(self) -> tuple[Any, ...]:
        return _RowConversion, (self._names, [convert for _, convert in self._fields])


def _tuple(fields: list[Convert], value: Any) -> tuple[Any, ...]:
    values = _sequence(value)
    return tuple([convert(values[at]) for at, convert in enumerate(fields)])


def _list(convert: Convert, values: Any) -> list[Any]:
    return [None if value is None else convert(value) for value in _sequence(values)]


def _sequence(value: Any) -> Any:
    if isinstance(value, (str, dict)):
        raise TypeError
    return value


def _map(convert_key: Convert, convert: Convert, entries: Any) -> dict[Any, Any]:
    return {convert_key(key): None if value is None else convert(value) for key, value in entries.items()}


def _integer(limit: int, value: Any) -> int:
    number = value if type(value) is int else int(_number(value))
    if not -limit <= number < limit:
        raise OverflowError
    return number


def _number(value: Any) -> Any:
    if isinstance(value, (str, bytes)):
        raise TypeError
    return value


def _double(value: Any) -> float:
    return value if type(value) is float else float(_number(value))


def _boolean(value: Any) -> bool:
    return bool(int(_number(value)))


def _bytes(value: Any) -> bytes:
    return bytes(_sequence(value)[:])


def _decimal(value: Any) -> Decimal:
    return Decimal(str(value))


def _date(value: Any) -> datetime.date:
    return datetime.date.fromordinal(value.toordinal())


def _time(value: Any) -> datetime.time:
    return datetime.time(value.hour, value.minute, value.second, value.microsecond // 1000 * 1000)


def _timestamp(value: Any) -> datetime.datetime:
    return datetime.datetime.combine(value.date(), _time(value))


def _instant(value: Any) -> Instant:
    return Instant(value.seconds, value.nanos)


_SCALARS: dict[TypeInformation, Convert] = {
    Types.STRING(): str.__str__,
    Types.CHAR(): str.__str__,
    Types.BOOLEAN(): _boolean,
    Types.DOUBLE(): _double,
    Types.FLOAT(): to_float32,
    Types.BIG_DEC(): _decimal,
    Types.SQL_DATE(): _date,
    Types.SQL_TIME(): _time,
    Types.SQL_TIMESTAMP(): _timestamp,
    Types.INSTANT(): _instant,
}
