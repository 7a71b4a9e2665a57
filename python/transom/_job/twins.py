"""Writes the conversion to a declared type in the subset that compiles, so that a type does not hold a pass in Python.

A twin raises at anything but the usual values, and the row then goes to the real conversion in a worker.
"""

from __future__ import annotations

import keyword

from transom import _typeinfo as kinds
from transom._job.declared import INTEGER_BITS, is_pickled
from transom._typeinfo import TypeInformation, Types

_HELPERS = """
from transom.row import Row

def text(value):
    if isinstance(value, str):
        return value
    raise TypeError

def truth(value):
    if isinstance(value, bool):
        return value
    raise TypeError

def double(value):
    if isinstance(value, (int, float)):
        return float(value)
    raise TypeError

def whole(value, most):
    if isinstance(value, int) and not isinstance(value, bool) and -most - 1 <= value <= most:
        return value
    raise TypeError

def fields(value):
    if isinstance(value, tuple):
        return value
    raise TypeError
"""
_SCALARS = {Types.STRING(): "text", Types.BOOLEAN(): "truth", Types.DOUBLE(): "double"}


def twin_source(declared: TypeInformation) -> str | None:
    """It is None for a type that has no twin."""
    try:
        body = _row(declared) if isinstance(declared, kinds.RowTypeInfo) else f"return {_converted(declared, 'value')}"
    except LookupError:
        return None
    return f"{_HELPERS}\ndef twin(value):\n    {body}\n"


def _converted(declared: TypeInformation, value: str) -> str:
    if is_pickled(declared):
        return value
    if isinstance(declared, kinds.TupleTypeInfo):
        members = (_converted(each, f"fields({value})[{at}]") for at, each in enumerate(declared.get_field_types()))
        return f"({', '.join(members)},)"
    if declared in INTEGER_BITS:
        return f"whole({value}, {(1 << INTEGER_BITS[declared] - 1) - 1})"
    return f"{_SCALARS[declared]}({value})"


def _row(declared: kinds.RowTypeInfo) -> str:
    names = declared.get_field_names()
    if not all(name.isascii() and name.isidentifier() and not keyword.iskeyword(name) for name in names):
        raise LookupError
    by_place = [f"value[{at}]" for at in range(len(names))]
    by_name = [f"value.{name}" for name in names]

    def made_of(values: list[str]) -> str:
        fields = zip(names, values, declared.get_field_types())
        return ", ".join(f"{name}=None if {got} is None else {_converted(kind, got)}" for name, got, kind in fields)

    # A Row holds its names if it has any, and otherwise its values.
    lines = [
        f"if {names[0]!r} in value:",
        f"    return Row({made_of(by_name)})",
        "if value[0] in value and not isinstance(value, str):",
        f"    return Row({made_of(by_place)})",
        "raise TypeError",
    ]
    return "\n    ".join(lines)
