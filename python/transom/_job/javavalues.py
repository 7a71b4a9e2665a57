"""Reads and writes single values as Java's classes do, for the JSON and CSV schemas."""

from __future__ import annotations

import base64
import math
import re
from collections.abc import Callable
from datetime import datetime, time
from decimal import Decimal
from functools import partial
from typing import Any

from transom._job.declared import to_float32
from transom._job.printing import java_double, java_float
from transom._typeinfo import (
    BasicArrayTypeInfo,
    ListTypeInfo,
    ObjectArrayTypeInfo,
    PrimitiveArrayTypeInfo,
    TypeInformation,
    Types,
)
from transom.row import Row

Convert = Callable[[Any], Any]

ARRAYS = (BasicArrayTypeInfo, ListTypeInfo, ObjectArrayTypeInfo, PrimitiveArrayTypeInfo)
BYTES = Types.PRIMITIVE_ARRAY(Types.BYTE())
# What a conversion raises for a value that does not fit.
MISFITS = (ValueError, ArithmeticError)

_BLANKS = "".join(map(chr, range(33)))
_DIGITS = r"(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_INTEGER = re.compile(r"[+-]?\d+")
_DECIMAL = re.compile(rf"[+-]?{_DIGITS}")
_DOUBLE = re.compile(rf"[+-]?(NaN|Infinity|{_DIGITS}[fFdD]?)")


class UnsupportedType(Exception):
    """Its argument is a type that a format cannot carry."""


def matching(pattern: re.Pattern[str], text: str, expected: str) -> re.Match[str]:
    match = pattern.fullmatch(text)
    if match is None:
        raise ValueError(f"{text!r} is not {expected}")
    return match


def _parse_integer(limit: float, text: str) -> int:
    number = int(matching(_INTEGER, text.strip(_BLANKS), "a whole number")[0])
    if not -limit <= number < limit:
        raise ValueError(f"{number} is out of its type's range")
    return number


def _parse_double(text: str) -> float:
    return float(matching(_DOUBLE, text.strip(_BLANKS), "a number")[0].rstrip("fFdD"))


def _parse_character(text: str) -> str:
    if len(text) != 1:
        raise ValueError(f"{text!r} is not one character")
    return text


PARSERS: dict[TypeInformation, Callable[[str], Any]] = {
    Types.STRING(): str,
    Types.CHAR(): _parse_character,
    Types.BOOLEAN(): lambda text: text.strip(_BLANKS).lower() == "true",
    Types.BYTE(): partial(_parse_integer, 2**7),
    Types.SHORT(): partial(_parse_integer, 2**15),
    Types.INT(): partial(_parse_integer, 2**31),
    Types.LONG(): partial(_parse_integer, 2**63),
    Types.BIG_INT(): partial(_parse_integer, math.inf),
    Types.FLOAT(): lambda text: to_float32(_parse_double(text)),
    Types.DOUBLE(): _parse_double,
    Types.BIG_DEC(): lambda text: Decimal(matching(_DECIMAL, text.strip(_BLANKS), "a number")[0]),
    BYTES: lambda text: base64.b64decode("".join(text.split()), validate=True),
}

# Neither format puts these in quotes.
BARE_SPELLERS: dict[TypeInformation, Callable[[Any], str]] = {
    Types.BOOLEAN(): lambda truth: "true" if truth else "false",
    **dict.fromkeys([Types.BYTE(), Types.SHORT(), Types.INT(), Types.LONG(), Types.BIG_INT()], "{:d}".format),
    Types.FLOAT(): java_float,
    Types.DOUBLE(): lambda number: java_double(float(number)),
    Types.BIG_DEC(): str,
}


def spell_bytes(data: bytes) -> str:
    return base64.b64encode(data).decode()


def spell_time(value: time) -> str:
    return value.strftime("%H:%M:%S")


def fraction_of(value: datetime) -> str:
    """The part of a second, with its point and no trailing zero, or else ""."""
    return f".{value.microsecond:06}".rstrip("0").rstrip(".")


def microseconds(digits: str | None) -> int:
    """Read the digits that follow a second's point."""
    return int((digits or "")[:6].ljust(6, "0"))


def or_none(convert: Convert) -> Convert:
    """Make a null of a value that does not fit."""

    def lenient(value: Any) -> Any:
        try:
            return convert(value)
        except MISFITS:
            return None

    return lenient


def check_row(value: object, arity: int) -> None:
    if not isinstance(value, (Row, tuple)) or len(value) < arity:
        raise TypeError(f"the serialization schema needs a Row of {arity} fields, and got {value!r}")
