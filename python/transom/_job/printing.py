"""Writes values as Flink does: by Java's `toString` for a declared type, and by Python's `str` for none."""

from __future__ import annotations

import datetime
import math
import struct
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

from transom import _typeinfo as kinds
from transom._job.declared import converter, to_float32
from transom._typeinfo import TypeInformation, Types
from transom.row import Row
from transom.time import Instant

Writer = Callable[[Any], str]

_FLOAT32_DIGITS = 9
_LOAD_FACTOR = 0.75


def printed_text(declared: TypeInformation) -> Writer | None:
    """What `print` makes of a value. It is None for text."""
    return partial(_printed_row, declared) if isinstance(declared, kinds.RowTypeInfo) else java_text(declared)


def _printed_row(declared: TypeInformation, value: Any) -> str:
    row = value if isinstance(value, Row) else converter(declared)(value)
    return f"{row.get_row_kind()}[{','.join(map(str, row))}]"


def java_text(declared: TypeInformation) -> Writer | None:
    """It is None for text."""
    return None if declared == Types.STRING() else _writer(declared)


def _writer(declared: TypeInformation) -> Writer:
    if isinstance(declared, kinds.TupleTypeInfo):
        return partial(_tuple, [_member(each) for each in declared.get_field_types()])
    if isinstance(declared, kinds.RowTypeInfo):
        return partial(_row, [_member(each) for each in declared.get_field_types()])
    if isinstance(declared, kinds._SequenceTypeInfo):
        return partial(_list, _member(declared.elem_type))
    if isinstance(declared, kinds.MapTypeInfo):
        return partial(_map, _member(declared._key_type_info), _member(declared._value_type_info))
    return _SCALARS.get(declared, str)


def _member(declared: TypeInformation) -> Writer:
    return partial(_or_null, _writer(declared))


def _or_null(write: Writer, value: Any) -> str:
    return "null" if value is None else write(value)


def _tuple(fields: list[Writer], value: Any) -> str:
    return f"({','.join([write(field) for write, field in zip(fields, value)])})"


def _row(fields: list[Writer], row: Row) -> str:
    return f"{row.get_row_kind()}[{', '.join([write(field) for write, field in zip(fields, row)])}]"


def _list(write: Writer, values: Any) -> str:
    return f"[{', '.join(map(write, values))}]"


def _map(write_key: Writer, write_value: Writer, entries: dict[Any, Any]) -> str:
    """The order is that of the buckets of a HashMap that was made for so many entries."""
    buckets = 1 << (len(entries) - 1).bit_length()
    if len(entries) > buckets * _LOAD_FACTOR:
        buckets *= 2
    keys = sorted(entries, key=lambda key: _spread_hash(key) % buckets)
    return "{" + ", ".join(f"{write_key(key)}={write_value(entries[key])}" for key in keys) + "}"


def _spread_hash(key: Any) -> int:
    """Keys other than text and whole numbers keep their order."""
    code = 0
    if isinstance(key, str):
        for (unit,) in struct.iter_unpack("<H", key.encode("utf-16-le", "surrogatepass")):
            code = (31 * code + unit) & 0xFFFFFFFF
    elif isinstance(key, int):
        code = (key if -(2**31) <= key < 2**31 else key ^ key >> 32) & 0xFFFFFFFF
    return code ^ code >> 16


def java_double(number: float) -> str:
    if not math.isfinite(number):
        return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[repr(number)]
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    shortest = Decimal(repr(number))
    digits = "".join(map(str, shortest.as_tuple().digits)).rstrip("0")
    return f"{'-' * (number < 0)}{digits[0]}.{digits[1:] or 0}E{shortest.adjusted()}"


def java_float(number: float) -> str:
    return java_double(shortest_float32(number))


def shortest_float32(number: float) -> float:
    """The number with the fewest digits that is the same in 32 bits."""
    exact = to_float32(number)
    candidates = (float(f"{exact:.{digits}g}") for digits in range(1, _FLOAT32_DIGITS + 1))
    return next((candidate for candidate in candidates if to_float32(candidate) == exact), exact)


def _boolean(value: bool) -> str:
    return "true" if value else "false"


def _time(value: datetime.time) -> str:
    return value.isoformat("seconds")


def _timestamp(value: datetime.datetime) -> str:
    fraction = f"{value.microsecond:06}".rstrip("0") or "0"
    return f"{value.isoformat(' ', 'seconds')}.{fraction}"


def _instant(value: Instant) -> str:
    whole = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=value.seconds)
    fraction = f".{value.nanos:09}".removesuffix("000").removesuffix("000").removesuffix(".000")
    return f"{whole.isoformat()}{fraction}Z"


_SCALARS: dict[TypeInformation, Writer] = {
    Types.BOOLEAN(): _boolean,
    Types.DOUBLE(): java_double,
    Types.FLOAT(): java_float,
    Types.SQL_TIME(): _time,
    Types.SQL_TIMESTAMP(): _timestamp,
    Types.INSTANT(): _instant,
}
