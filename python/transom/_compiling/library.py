"""The functions and methods of Python's own that the host has too."""

from __future__ import annotations

import builtins
import json
import math
from types import BuiltinFunctionType, FunctionType

_MANY = 255

# The least and the most arguments of each.
BUILTINS = {
    **dict.fromkeys(("abs", "len", "int", "float", "str", "bool", "json.loads"), (1, 1)),
    **dict.fromkeys(("tuple", "list", "dict"), (0, 1)),
    **dict.fromkeys(("min", "max"), (1, _MANY)),
    **dict.fromkeys(("divmod", "math.copysign", "math.fmod"), (2, 2)),
    **{f"math.{name}": (1, 1) for name in ("sqrt", "floor", "ceil", "trunc", "fabs", "isnan", "isinf", "isfinite")},
    "round": (1, 2),
}
METHODS = {
    **dict.fromkeys(("copy", "lower", "upper", "isdigit", "isalpha", "isalnum", "isspace"), (0, 0)),
    **dict.fromkeys(("strip", "lstrip", "rstrip"), (0, 1)),
    **dict.fromkeys(("split", "rsplit"), (0, 2)),
    **dict.fromkeys(("partition", "rpartition", "startswith", "endswith", "find", "count", "join"), (1, 1)),
    **dict.fromkeys(("removeprefix", "removesuffix"), (1, 1)),
    "replace": (2, 2),
    "get": (1, 2),
}
TYPES = ("int", "float", "str", "bool", "tuple", "list", "dict")


def name_of(value: object) -> str:
    """The name that Python gave the function or type, whatever it is bound to now. Empty if it is not Python's own."""
    if type(value) is type and value.__module__ == "builtins" and not value.__flags__ & (1 << 9):
        return value.__name__
    if type(value) is BuiltinFunctionType and value.__self__ is builtins:
        return value.__name__
    if type(value) is BuiltinFunctionType and value.__self__ is math:
        return f"math.{value.__name__}"
    return "json.loads" if _is_json_loads(value) else ""


def _is_json_loads(value: object) -> bool:
    if type(value) is not FunctionType or value.__globals__ is not vars(json) or value.__code__.co_name != "loads":
        return False
    decoder = vars(json)["_default_decoder"]
    if type(decoder) is not json.decoder.JSONDecoder or any((value.__kwdefaults__ or {}).values()):
        return False
    for name in ("decode", "raw_decode"):
        if name in vars(decoder) or getattr(getattr(decoder, name), "__globals__", None) is not vars(json.decoder):
            return False
    hooks = [vars(decoder)[name] for name in ("object_hook", "object_pairs_hook", "parse_float", "parse_int", "strict")]
    return hooks == [None, None, float, int, True]
