"""Makes JSON messages of Rows, byte for byte as Flink's JsonRowSerializationSchema does."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable
from typing import Any

from transom._job.javavalues import (
    ARRAYS,
    BARE_SPELLERS,
    BYTES,
    UnsupportedType,
    check_row,
    fraction_of,
    spell_bytes,
    spell_time,
)
from transom._typeinfo import ListTypeInfo, MapTypeInfo, RowTypeInfo, TypeInformation, Types

_Spell = Callable[[Any], str]

_ESCAPE = re.compile(r"\\(?:u(....)|.)")
_NEEDS_SURROGATES = re.compile("[\ud800-\udfff\U00010000-\U0010ffff]")
_quote = json.JSONEncoder(ensure_ascii=False).encode


class JsonEncoder:
    def __init__(self, row: RowTypeInfo) -> None:
        self._row = row
        self._spell = _row_speller(row)

    def __reduce__(self) -> tuple[Any, ...]:
        return JsonEncoder, (self._row,)

    def __call__(self, value: Any) -> str:
        text = self._spell(value)
        return text if text.isascii() else _NEEDS_SURROGATES.sub(lambda match: _escape(match[0]), text)


def _escape(character: str) -> str:
    return _in_capitals(json.dumps(character)[1:-1])


def _in_capitals(text: str) -> str:
    return _ESCAPE.sub(lambda match: rf"\u{match[1].upper()}" if match[1] else match[0], text)


def quote(text: str) -> str:
    quoted = _quote(text)
    return _in_capitals(quoted) if r"\u" in quoted else quoted


_TEXT_SPELLERS: dict[TypeInformation, _Spell] = {
    Types.STRING(): quote,
    Types.CHAR(): quote,
    BYTES: lambda data: f'"{spell_bytes(data)}"',
    Types.SQL_DATE(): lambda day: f'"{day.isoformat()}"',
    Types.SQL_TIME(): lambda value: f'"{spell_time(value)}Z"',
    Types.SQL_TIMESTAMP(): lambda value: f'"{value.date().isoformat()}T{spell_time(value)}{fraction_of(value)}Z"',
}
# Flink leaves what is in a map or a list to Jackson, which has spellings of its own.
_JACKSON_SPELLERS: dict[TypeInformation, _Spell] = {
    Types.SQL_TIME(): lambda value: f'"{spell_time(value)}"',
    Types.SQL_TIMESTAMP(): lambda value: f'"{value.isoformat(timespec="milliseconds")}+00:00"',
}


def _speller(declared: TypeInformation, by_jackson: bool = False) -> _Spell:
    """It takes any value but None."""
    if by_jackson and declared in _JACKSON_SPELLERS:
        return _JACKSON_SPELLERS[declared]
    if declared in _TEXT_SPELLERS:
        return _TEXT_SPELLERS[declared]
    if declared in (Types.FLOAT(), Types.DOUBLE()):
        spell = BARE_SPELLERS[declared]
        return lambda number: spell(number) if math.isfinite(number) else f'"{spell(number)}"'
    if declared in BARE_SPELLERS:
        return BARE_SPELLERS[declared]
    if isinstance(declared, RowTypeInfo):
        return _row_speller(declared)
    if isinstance(declared, MapTypeInfo):
        return _map_speller(declared)
    if isinstance(declared, ARRAYS):
        spell = _speller(declared.elem_type, by_jackson or isinstance(declared, ListTypeInfo))
        return lambda items: "[" + ",".join(["null" if item is None else spell(item) for item in items]) + "]"
    raise UnsupportedType(declared)


def _row_speller(declared: RowTypeInfo) -> _Spell:
    labels = [f"{quote(name)}:" for name in declared.get_field_names()]
    spellers = [_speller(member) for member in declared.get_field_types()]

    def spell_row(row: Any) -> str:
        check_row(row, len(labels))
        fields = zip(labels, spellers, row)
        return (
            "{" + ",".join([label + ("null" if cell is None else spell(cell)) for label, spell, cell in fields]) + "}"
        )

    return spell_row


def _map_speller(declared: MapTypeInfo) -> _Spell:
    spell_key = _speller(declared._key_type_info, by_jackson=True)
    spell_value = _speller(declared._value_type_info, by_jackson=True)

    def spell_entry(key: Any, value: Any) -> str:
        name = spell_key(key)
        return (name if name.startswith('"') else quote(name)) + ":" + ("null" if value is None else spell_value(value))

    return lambda entries: "{" + ",".join([spell_entry(key, value) for key, value in entries.items()]) + "}"
