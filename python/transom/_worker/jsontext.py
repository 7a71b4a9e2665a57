"""Python values as JSON, for results whose type nobody declared."""

from __future__ import annotations

import base64
import dataclasses
import datetime
import enum
import json
import math
import numbers
import pathlib
import uuid
from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from json.encoder import encode_basestring
from typing import Any

from transom._standin import StandIn
from transom._worker.failures import Misuse
from transom.row import Row
from transom.table import MapView
from transom.time import Instant

_MICROSECONDS_END = len("2024-03-01T09:00:00.000000")


def to_json(value: Any) -> bytes:
    kind = type(value)
    if kind is int or (kind is float and math.isfinite(value)):
        return repr(value).encode()
    try:
        text = _ENCODER.encode(value)
    except (TypeError, ValueError):  # a NaN, a Decimal, or a key that is not text
        text = _spell(value)
    return text.encode(errors="backslashreplace")


def _spell(value: Any) -> str:
    if isinstance(value, Decimal) and value.is_finite():
        return str(value)
    if isinstance(value, (float, Decimal)) and not math.isfinite(value):
        return '"NaN"' if math.isnan(value) else '"Infinity"' if value > 0 else '"-Infinity"'
    if value is None or isinstance(value, (str, int, float)):
        return _ENCODER.encode(value)
    if isinstance(value, (list, tuple)):
        return f"[{','.join([_spell(member) for member in value])}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{spell_key(key)}:{_spell(item)}' for key, item in value.items())}}}"
    return _spell(_simpler(value))


def spell_key(key: Any) -> str:
    text = _spell(key)
    return text if text.startswith('"') else encode_basestring(text)


def _simpler(value: Any) -> Any:
    """One step from a value that JSON lacks towards those that it has."""
    if isinstance(value, Decimal):
        raise TypeError  # Only _spell keeps every digit.
    if isinstance(value, StandIn):
        raise value.__transom_failure__()
    if isinstance(value, Row):
        return value.as_dict() if hasattr(value, "_fields") else list(value)
    if isinstance(value, (datetime.date, datetime.time, datetime.timedelta, Instant)):
        return _time_text(value)
    if isinstance(value, (bytes, bytearray)):
        return base64.b64encode(value).decode()
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (uuid.UUID, pathlib.PurePath)):
        return str(value)
    if is_from_array_library(value):
        return from_array_library(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, (Mapping, MapView)):
        return dict(value.items())
    if isinstance(value, Set):
        return _ordered(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return list(value) if isinstance(value, Iterable) else _attributes(value)


def is_from_array_library(value: Any) -> bool:
    return type(value).__module__.startswith(("numpy", "pandas", "pyarrow"))


def from_array_library(value: Any) -> Any:
    """A scalar or an array of numpy, pandas or pyarrow as a built-in value."""
    name = type(value).__name__
    if name in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if name in ("datetime64", "timedelta64"):
        return value.astype(f"{name}[us]").item()
    if name == "longdouble":
        return float(value)
    for method in ("as_py", "to_pylist", "tolist", "to_dict"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise _no_json(value)


def _ordered(values: Set[Any]) -> list[Any]:
    try:
        return sorted(values)
    except TypeError:
        return sorted(values, key=repr)


def attribute_names(value: Any) -> list[str]:
    """Those that the instance itself holds."""
    slots = [_mangled(kind, name) for kind in type(value).__mro__ for name in _slots_of(kind)]
    names = [*getattr(value, "__dict__", ()), *slots]
    return [name for name in names if not name.startswith("__") and hasattr(value, name)]


def _slots_of(kind: type) -> Iterable[str]:
    slots: Iterable[str] = vars(kind).get("__slots__", ())
    return [slots] if isinstance(slots, str) else slots


def _mangled(kind: type, name: str) -> str:
    return f"_{kind.__name__.lstrip('_')}{name}" if name.startswith("__") and not name.endswith("__") else name


def _attributes(value: Any) -> dict[str, Any]:
    names = attribute_names(value)
    if not names or callable(value):
        raise _no_json(value)
    return {name: getattr(value, name) for name in [name for name in names if not name.startswith("_")] or names}


def _no_json(value: Any) -> Misuse:
    return Misuse(
        f"a result of the type {type(value).__name__} cannot be written; return numbers, text or containers of them"
    )


def _time_text(value: datetime.date | datetime.time | datetime.timedelta | Instant) -> str | None:
    if value != value:  # pandas.NaT
        return None
    if isinstance(value, Instant):
        value = datetime.datetime(1970, 1, 1) + datetime.timedelta(milliseconds=value.to_epoch_milli())
    if isinstance(value, datetime.timedelta):
        size = abs(value)
        fraction = f"{size.microseconds:06}{getattr(size, 'nanoseconds', 0):03}".removesuffix("000")
        return f"{'-' * (value.days < 0)}PT{size.days * 86400 + size.seconds}.{fraction}S"
    if not isinstance(value, (datetime.datetime, datetime.time)):
        return value.isoformat()
    nanos = getattr(value, "nanosecond", 0)
    text = value.isoformat(timespec="microseconds" if value.microsecond % 1000 or nanos else "milliseconds")
    if nanos:
        text = f"{text[:_MICROSECONDS_END]}{nanos:03}{text[_MICROSECONDS_END:]}"
    if isinstance(value, datetime.datetime) and not value.utcoffset():
        return text.removesuffix("+00:00") + "Z"
    return text


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_simpler)
