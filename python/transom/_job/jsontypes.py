"""The type that Flink derives from a JSON Schema."""

from __future__ import annotations

from typing import Any

from transom._job.javavalues import BYTES
from transom._typeinfo import TypeInformation, Types

_FORMATS = {"date": Types.SQL_DATE(), "time": Types.SQL_TIME(), "date-time": Types.SQL_TIMESTAMP()}
_SCALARS = {"boolean": Types.BOOLEAN(), "integer": Types.BIG_DEC(), "number": Types.BIG_DEC()}


def type_of(node: dict[str, Any], root: dict[str, Any]) -> TypeInformation:
    """Raise ValueError unless a part of a schema allows exactly one type besides null."""
    found = set(_alternatives(node, root))
    if len(found) != 1:
        raise ValueError(f"{node} must allow exactly one type besides null")
    return found.pop()


def _alternatives(node: dict[str, Any], root: dict[str, Any]) -> list[TypeInformation]:
    if "$ref" in node:
        return _alternatives(_resolve(node["$ref"], root), root)
    names = node.get("type", [])
    names = [names] if isinstance(names, str) else names
    found = [_named(name, node, root) for name in names if name != "null"]
    return found + [declared for option in node.get("oneOf", []) for declared in _alternatives(option, root)]


def _resolve(reference: str, root: dict[str, Any]) -> dict[str, Any]:
    start, *steps = reference.split("/")
    node = root
    for step in steps:
        node = node.get(step.replace("~1", "/").replace("~0", "~"), {})
    if start != "#" or not node:
        raise ValueError(f"{reference} is not in the same document")
    return node


def _named(name: str, node: dict[str, Any], root: dict[str, Any]) -> TypeInformation:
    if name == "object":
        properties = node.get("properties", {})
        return Types.ROW_NAMED(properties, [type_of(member, root) for member in properties.values()])
    if name == "array":
        items = node.get("items", {})
        if isinstance(items, list):
            return Types.ROW([type_of(item, root) for item in items])
        return Types.OBJECT_ARRAY(type_of(items, root))
    if name == "string":
        return (
            BYTES if node.get("contentEncoding") == "base64" else _FORMATS.get(node.get("format", ""), Types.STRING())
        )
    if name not in _SCALARS:
        raise ValueError(f"the type {name!r} is unknown")
    return _SCALARS[name]
