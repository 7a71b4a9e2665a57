"""Turns CSV messages into Rows and back, as Flink's CSV row schemas do."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from transom._job.javavalues import (
    ARRAYS,
    BARE_SPELLERS,
    BYTES,
    MISFITS,
    PARSERS,
    Convert,
    UnsupportedType,
    check_row,
    fraction_of,
    matching,
    microseconds,
    or_none,
    spell_bytes,
    spell_time,
)
from transom._typeinfo import RowTypeInfo, TypeInformation, Types
from transom.row import Row, row_maker

_Spell = Callable[[Any], str]

# Flink quotes any longer text without looking at it.
_LONGEST_BARE = 24
_ESCAPED = {"0": "\0", "n": "\n", "r": "\r", "t": "\t"}
_DAY = r"(\d{4})-(\d\d?)-(\d\d?)"
_CLOCK = r"(\d+):(\d+):(\d+)"
_DATE = re.compile(_DAY)
_TIME = re.compile(_CLOCK)
_TIMESTAMP = re.compile(rf"{_DAY} {_CLOCK}(?:\.(\d{{1,9}}))?")
_COMMENTS = re.compile(r"(?: *(?:#[^\r\n]*)?(?:[\r\n]|\Z))* *")


@dataclass
class Dialect:
    delimiter: str = ","
    element_delimiter: str = ";"
    line_delimiter: str = "\n"
    # These two are empty if there is none.
    quote: str = '"'
    escape: str = ""
    null: str | None = None
    allows_comments: bool = False
    ignores_errors: bool = False


class CsvDecoder:
    """Gives the Row of a message's first line, or nothing for one that it may ignore."""

    def __init__(self, row: RowTypeInfo, dialect: Dialect) -> None:
        self._row = row
        self._dialect = dialect
        self._arity = len(row.get_field_types())
        self._convert = self._row_converter(row, self._field_converter)
        delimiter, quote, escape = map(re.escape, (dialect.delimiter, dialect.quote, dialect.escape))
        escaped = f"|{escape}." if escape else ""
        quoted = f"{quote}((?:[^{quote}{escape}]|{quote}{quote}{escaped})*){quote}(?:(?!{delimiter})[ \t])*"
        bare = f"(?!{quote})((?:[^{delimiter}{escape}\r\n]{escaped})*)"
        self._field = re.compile(rf"(?:{quoted}|{bare})({delimiter}|[\r\n]|\Z)", re.DOTALL)
        self._escape = re.compile(f"{escape}(.)" if escape else "(?!)", re.DOTALL)
        self._escape_or_quote = re.compile(f"{self._escape.pattern}|{quote}{quote}", re.DOTALL)
        self._special = re.compile(f"[{quote}{escape}\r\n]")

    def __reduce__(self) -> tuple[Any, ...]:
        return CsvDecoder, (self._row, self._dialect)

    def __call__(self, message: str) -> tuple[Row, ...]:
        try:
            return (self._convert(self._fields(message)),)
        except MISFITS as error:
            if self._dialect.ignores_errors:
                return ()
            raise ValueError(f"the CSV row schema cannot read {message[:200]!r}: {error}") from None

    def _fields(self, message: str) -> list[str]:
        if self._dialect.allows_comments:
            message = _COMMENTS.sub("", message, count=1)
        if not message:
            raise ValueError("it is empty")
        fields = self._split(message) if self._special.search(message) else message.split(self._dialect.delimiter)
        if len(fields) == self._arity + 1 and not fields[-1].strip():
            fields.pop()
        if len(fields) > self._arity:
            raise ValueError(f"it has {len(fields)} fields, and the type {self._arity}")
        return fields

    def _split(self, message: str) -> list[str]:
        fields = []
        position = 0
        while True:
            match = self._field.match(message, position)
            if match is None:
                raise ValueError("a quoted field does not end at its closing quote")
            quoted, bare, end = match.groups()
            if quoted is None:
                fields.append(self._escape.sub(self._unescape, bare))
            else:
                fields.append(self._escape_or_quote.sub(self._unescape, quoted))
            if end != self._dialect.delimiter:
                return fields
            position = match.end()

    def _unescape(self, match: re.Match[str]) -> str:
        return _ESCAPED.get(match[1], match[1]) if match.lastindex else self._dialect.quote

    def _row_converter(self, declared: RowTypeInfo, converter: Callable[[TypeInformation], Convert]) -> Convert:
        converters = [converter(member) for member in declared.get_field_types()]
        make = row_maker(declared.get_field_names())
        ignores_errors = self._dialect.ignores_errors

        def convert(texts: list[str]) -> Row | None:
            if not texts:
                return None
            if len(texts) != len(converters) and not ignores_errors:
                raise ValueError(f"it has {len(texts)} fields, and the type {len(converters)}")
            values = [convert_field(text) for convert_field, text in zip(converters, texts)]
            return make(values + [None] * (len(converters) - len(values)))

        return convert

    def _field_converter(self, declared: TypeInformation) -> Convert:
        delimiter = self._dialect.element_delimiter
        if isinstance(declared, RowTypeInfo):
            convert_row = self._row_converter(declared, self._scalar_converter)
            return self._nullable(lambda text: convert_row(text.split(delimiter) if text else []))
        if isinstance(declared, ARRAYS) and declared != BYTES:
            convert = self._scalar_converter(declared.elem_type)
            return self._nullable(lambda text: list(map(convert, text.split(delimiter))) if text else [])
        return self._scalar_converter(declared)

    def _scalar_converter(self, declared: TypeInformation) -> Convert:
        parse = _TIME_PARSERS.get(declared) or PARSERS.get(declared)
        if parse is None:
            raise UnsupportedType(declared)
        return self._nullable(parse)

    def _nullable(self, convert: Convert) -> Convert:
        null = self._dialect.null
        convert = or_none(convert) if self._dialect.ignores_errors else convert
        return convert if null is None else lambda text: None if text == null else convert(text)


def _moment(year: int, month: int, day: int, hour: int = 0, minute: int = 0, second: int = 0) -> datetime:
    """As in java.sql, 30 February runs over into March."""
    if not 1 <= day <= 31:
        raise ValueError(f"no month has a day {day}")
    return datetime(year, month, 1) + timedelta(days=day - 1, hours=hour, minutes=minute, seconds=second)


def _parse_date(text: str) -> date:
    return _moment(*map(int, matching(_DATE, text, "a date such as 2024-03-01").groups())).date()


def _parse_time(text: str) -> time:
    return _moment(1970, 1, 1, *map(int, matching(_TIME, text, "a time such as 09:30:00").groups())).time()


def _parse_timestamp(text: str) -> datetime:
    *parts, fraction = matching(_TIMESTAMP, text.strip(), "a timestamp such as 2024-03-01 09:30:00.5").groups()
    return _moment(*map(int, parts)).replace(microsecond=microseconds(fraction))


_TIME_PARSERS: dict[TypeInformation, Convert] = {
    Types.SQL_DATE(): _parse_date,
    Types.SQL_TIME(): _parse_time,
    Types.SQL_TIMESTAMP(): _parse_timestamp,
}
_TEXT_SPELLERS: dict[TypeInformation, _Spell] = {
    Types.STRING(): str,
    Types.CHAR(): str,
    BYTES: spell_bytes,
    Types.SQL_DATE(): date.isoformat,
    Types.SQL_TIME(): spell_time,
    Types.SQL_TIMESTAMP(): lambda value: f"{value.date().isoformat()} {spell_time(value)}{fraction_of(value) or '.0'}",
}


class CsvEncoder:
    def __init__(self, row: RowTypeInfo, dialect: Dialect) -> None:
        self._row = row
        self._dialect = dialect
        self._null = dialect.null or ""
        self._spellers = [self._field_speller(member) for member in row.get_field_types()]
        # Flink quotes text with any character up to the greatest of these, though most need no quotes.
        greatest = max(dialect.delimiter, dialect.quote, dialect.line_delimiter[:1])
        self._unsafe = re.compile(f"^#|[\0-{re.escape(greatest)}{re.escape(dialect.escape)}]")

    def __reduce__(self) -> tuple[Any, ...]:
        return CsvEncoder, (self._row, self._dialect)

    def __call__(self, value: Any) -> str:
        return self._join(self._dialect.delimiter, self._spellers, value) + self._dialect.line_delimiter

    def _join(self, delimiter: str, spellers: list[_Spell], row: Any) -> str:
        check_row(row, len(spellers))
        if len(row) > len(spellers):
            raise ValueError(f"the CSV row schema has {len(spellers)} fields, and got {row!r}")
        return delimiter.join([self._null if cell is None else spell(cell) for spell, cell in zip(spellers, row)])

    def _field_speller(self, declared: TypeInformation) -> _Spell:
        if declared in BARE_SPELLERS:
            return BARE_SPELLERS[declared]
        delimiter = self._dialect.element_delimiter
        if isinstance(declared, RowTypeInfo):
            spellers = [_scalar_speller(member) for member in declared.get_field_types()]
            return lambda row: self._quote(self._join(delimiter, spellers, row))
        if isinstance(declared, ARRAYS) and declared != BYTES:
            element = _scalar_speller(declared.elem_type)
            null = self._null
            return lambda items: self._quote(delimiter.join([null if it is None else element(it) for it in items]))
        spell = _scalar_speller(declared)
        return lambda value: self._quote(spell(value))

    def _quote(self, text: str) -> str:
        quote, escape = self._dialect.quote, self._dialect.escape
        length = len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2
        if not quote or (length <= _LONGEST_BARE and not self._unsafe.search(text)):
            return text
        if escape and escape != quote:
            text = text.replace(escape, escape * 2)
        return quote + text.replace(quote, quote * 2) + quote


def _scalar_speller(declared: TypeInformation) -> _Spell:
    spell = BARE_SPELLERS.get(declared) or _TEXT_SPELLERS.get(declared)
    if spell is None:
        raise UnsupportedType(declared)
    return spell
