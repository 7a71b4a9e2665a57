"""Which of the user's classes behave as plain records, and what their fields are."""

from __future__ import annotations

import abc
import ast
import copyreg
import dataclasses
import inspect
import sys
import typing
from collections.abc import Sequence
from types import FunctionType
from typing import Any, NamedTuple

from transom._compiling.program import Program, Refused, words
from transom._compiling.sources import definition_of, mangled
from transom.row import Row

_SPECIAL = words(
    "__bool__ __copy__ __deepcopy__ __del__ __delattr__ __eq__ __getattr__ __getattribute__ __getnewargs__ "
    "__getnewargs_ex__ __getstate__ __len__ __new__ __reduce__ __reduce_ex__ __setattr__ __setstate__ __slots__"
)
_IDLE_BASES: tuple[Any, ...] = (object, abc.ABC, typing.Generic)
_HEAP_TYPE = 1 << 9


class Record(NamedTuple):
    kind: str
    fields: list[str]
    number: int


def record_of(cls: type, program: Program) -> Record:
    """Put the class in the program's table."""
    if type(cls) not in (type, abc.ABCMeta) or inspect.isabstract(cls):
        raise Refused(f"{cls.__name__} has a metaclass, or is abstract")
    frozen = False
    if issubclass(cls, tuple):
        kind, fields = "namedtuple", _tuple_fields(cls)
    elif "__dataclass_fields__" in vars(cls):
        kind, fields = "dataclass", _dataclass_fields(cls)
        frozen = vars(cls)["__dataclass_params__"].frozen
    else:
        kind, fields = "object", _object_fields(cls)
    _require_pickled_by_name(cls)
    members = {name for base in cls.__mro__ if base is not tuple for name in vars(base)}
    program.members.update(members.difference(fields))
    return Record(kind, fields, program.record(kind, cls, fields, frozen=frozen))


def row_class(names: Sequence[object], program: Program) -> int:
    fields = [name for name in names if type(name) is str and not hasattr(Row, name)]
    if len(set(fields)) != len(names):
        raise Refused("the fields of a Row need distinct names that are not those of its methods")
    return program.record("row", Row, fields)


def _is_generated(member: object) -> bool:
    return isinstance(member, FunctionType) and member.__code__.co_filename == "<string>"


def _tuple_fields(cls: type) -> list[str]:
    own = vars(cls)
    bases = [base for base in cls.__mro__[1:] if base not in _IDLE_BASES]
    if bases != [tuple] or "_fields" not in own or not _is_generated(cls.__new__):
        raise Refused(f"{cls.__name__} is not a plain named tuple")
    for name, member in own.items():
        is_written = isinstance(member, FunctionType) and member.__globals__.get("__name__") != "collections"
        if is_written and name.startswith("__") and name not in ("__repr__", "__str__", "__annotate_func__"):
            raise Refused(f"{cls.__name__} defines {name}")
    if any(type(own.get(name)).__name__ != "_tuplegetter" for name in own["_fields"]):
        raise Refused(f"{cls.__name__} is not a plain named tuple")
    return list(own["_fields"])


def _dataclass_fields(cls: type) -> list[str]:
    fields = [field.name for field in dataclasses.fields(cls)]
    init: Any = vars(cls).get("__init__")
    if not _is_generated(init):
        raise Refused(f"the dataclass {cls.__name__} has an __init__ of its own")
    count = init.__code__.co_argcount + init.__code__.co_kwonlyargcount
    if sorted(init.__code__.co_varnames[1:count]) != sorted(fields):
        raise Refused(f"{cls.__name__} has an InitVar, or a field with init=False")
    _require_plain(cls, fields)
    return fields


def _object_fields(cls: type) -> list[str]:
    fields: dict[str, None] = {}
    _require_plain(cls, [])
    for name in ("__call__", "__iter__"):  # As a result, it would not be written as its attributes.
        if any(name in vars(base) for base in cls.__mro__):
            raise Refused(f"{cls.__name__} defines {name}")
    for base in reversed(cls.__mro__):
        init = vars(base).get("__init__")
        if not isinstance(init, FunctionType):
            continue
        tree, class_name, source = definition_of(init.__code__)
        stores = [
            each for each in source.inside(tree) if isinstance(each, ast.Attribute) and type(each.ctx) is ast.Store
        ]
        for store in sorted(stores, key=lambda each: (each.lineno, each.col_offset)):
            if isinstance(store.value, ast.Name) and (store.value.id,) == init.__code__.co_varnames[:1]:
                fields[mangled(store.attr, class_name)] = None
    if not fields:
        raise Refused(f"{cls.__name__} sets no attribute in __init__")
    _require_plain(cls, list(fields))
    return list(fields)


def _require_plain(cls: type, fields: list[str]) -> None:
    for base in cls.__mro__:
        if base in _IDLE_BASES:
            continue
        if not base.__flags__ & _HEAP_TYPE:
            raise Refused(f"{cls.__name__} extends {base.__name__}")
        own = vars(base)
        for name in sorted(_SPECIAL.intersection(own)):
            if not _is_generated(own[name]):
                raise Refused(f"{cls.__name__} defines {name}")
        for name in fields:
            if hasattr(type(own.get(name)), "__get__") or name.startswith("__"):
                raise Refused(f"{cls.__name__}.{name} is not a plain attribute")


def _require_pickled_by_name(cls: type) -> None:
    found: object = sys.modules.get(cls.__module__)
    for part in cls.__qualname__.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    if found is not cls:
        raise Refused(f"{cls.__name__} is not defined under that name at the top of its file")
    if cls in copyreg.dispatch_table:
        raise Refused(f"{cls.__name__} is pickled in a way of its own")
