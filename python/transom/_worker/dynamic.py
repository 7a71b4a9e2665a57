"""The cells of dynamic columns, whose format the Go package dynamic describes."""

from __future__ import annotations

import json
import math
import pickle
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from json.encoder import encode_basestring
from typing import Any

from transom._worker.failures import Misuse
from transom._worker.jsontext import spell_key, to_json
from transom._worker.pickling import load, save
from transom.row import Row

_SCALARS = frozenset((str, int, float, bool, type(None)))
_WHOLE_FLOATS = 2.0**53
_REMEMBERED_KEYS, _LONGEST_REMEMBERED = 1 << 14, 1 << 10


def text_cell(value: Any) -> bytes | None:
    """A cell for an output."""
    if type(value) is str:
        return encode_basestring(value).encode(errors="backslashreplace")
    text = b"null" if value is None else to_json(value)
    if type(value) is Decimal and value.is_finite():
        return text + b"\0#\0"
    return None if text == b"null" else text


def exact_cell(value: Any) -> bytes | None:
    """A cell from which another Python function gets the value itself, or a field of it."""
    kind = type(value)
    if value is None or kind in (int, str, bool) or (kind is float and math.isfinite(value)):
        return text_cell(value)
    pickled = save(value)  # This comes first, since writing an iterator as JSON uses it up.
    text = any_text(value)
    if kind is Decimal and value.is_finite():
        return b"%b\0#\0%b" % (text, pickled)
    if _has_only_scalars(value) and b'NaN"' not in text and b'Infinity"' not in text:
        return b"%b\0%b" % (text, pickled)
    return b"%b\0@\0%b" % (text, pickled)


def any_text(value: Any) -> bytes:
    try:
        return to_json(value)
    except (Misuse, RecursionError):  # The next function needs only the pickle.
        return to_json(repr(value))


def _has_only_scalars(value: Any) -> bool:
    if isinstance(value, (tuple, list, Row)):
        return _SCALARS.issuperset(map(type, value))
    fields = value if isinstance(value, dict) else getattr(value, "__dict__", None)
    return fields is not None and _SCALARS.issuperset(map(type, fields.values()))


_key_cells: dict[bytes, bytes] = {}


def key_cell(key: Any) -> bytes | None:
    """A cell that says which keys it equals, unless its JSON does."""
    kind = type(key)
    if kind is str:
        return encode_basestring(key).encode(errors="backslashreplace")
    if key is None or kind is int or (kind is float and abs(key) < _WHOLE_FLOATS):
        return text_cell(key)
    pickled = save(key)
    cell = _key_cells.get(pickled)
    if cell is None:
        cell = _new_key_cell(key, pickled)
        if len(_key_cells) == _REMEMBERED_KEYS:
            _key_cells.clear()
        if len(cell) <= _LONGEST_REMEMBERED:
            _key_cells[pickled] = cell
    return cell


def _new_key_cell(key: Any, pickled: bytes) -> bytes:
    if type(key) is tuple and {str, int}.issuperset(map(type, key)):
        return b"%b\0%b" % (to_json(key), pickled)
    from transom._worker.equality import identity  # Most jobs do without it, and start sooner.

    return b"%b\0=%b\0%b" % (any_text(key), identity(key).encode(), pickled)


def decode(cell: bytes | None) -> Any:
    if cell is None:
        return None
    text, _, rest = cell.partition(b"\0")
    if not rest:
        if text.isdigit():
            return int(text)
        if text[:1] == text[-1:] == b'"' and b"\\" not in text:  # Most keys are, and json.loads is slow to start.
            return text[1:-1].decode(errors="surrogatepass")
        return json.loads(text)
    if rest.startswith(pickle.PROTO):
        return load(rest)
    note, _, pickled = rest.partition(b"\0")
    if not pickled:  # The host has computed it, and a function gets that as a float.
        return json.loads(text)
    value = load(pickled)
    if not note.startswith(b"@."):
        return value
    with suppress(LookupError, AttributeError, ValueError):  # The path may fit only the JSON, as in a set.
        for name in note.decode().split(".")[1:]:
            value = _field(value, name)
        return value
    return json.loads(text)


def _field(value: Any, name: str) -> Any:
    if isinstance(value, Mapping):
        return value[name] if name in value else {json.loads(spell_key(key)): value[key] for key in value}[name]
    if isinstance(value, Row) and hasattr(value, "_fields"):
        return value[name]
    if isinstance(value, (Sequence, Row)):
        return value[int(name.removeprefix("f"))]
    return getattr(value, name)
