"""Values as the Go tests read them."""

import dataclasses
import struct
from typing import Any

from transom.row import Row


def described(value: Any) -> dict[str, Any]:
    """Every bit and type of a value."""
    kind = type(value)
    if kind is float:
        return {"type": "float", "text": str(struct.unpack("<Q", struct.pack("<d", value))[0])}
    if value is None or kind in (bool, int, str):
        return {"type": kind.__name__, "text": str(value)}
    if kind in (tuple, list):
        return {"type": kind.__name__, "items": [described(item) for item in value]}
    if kind is dict:
        keys = [key if type(key) is str else f"no str: {key}" for key in value]
        return {"type": "dict", "keys": keys, "items": [described(item) for item in value.values()]}
    if isinstance(value, (Row, tuple)):
        keys, items = getattr(value, "_fields", ()), list(value)
        name = {"Row": "row", "Columns": "columns", "Pair": "namedtuple"}[kind.__name__]
    else:
        keys, items = list(vars(value)), list(vars(value).values())
        name = "dataclass" if dataclasses.is_dataclass(value) else "object"
    return {"type": name, "text": kind.__name__, "keys": keys, "items": [described(item) for item in items]}
