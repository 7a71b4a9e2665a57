"""Keeps of each object only the fields that an aggregate reads. They take far less memory, and less time to move."""

from __future__ import annotations

import dis
import inspect
import json
from collections import namedtuple
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from itertools import repeat
from operator import attrgetter, itemgetter
from types import MemberDescriptorType
from typing import Any, NamedTuple

_SEES_LOCALS = frozenset(("locals", "vars", "eval", "exec", "breakpoint", "_getframe", "currentframe"))
_PLAIN_DESCRIPTORS = (MemberDescriptorType, type(vars(namedtuple("Pair", "first"))["first"]))


class Fields(NamedTuple):
    """Either attributes or items."""

    attributes: tuple[str, ...]
    keys: tuple[str | int, ...]

    def encode(self) -> str:
        return json.dumps(self)


@lru_cache(64)
def _decode(text: str) -> Fields:
    return Fields(*map(tuple, json.loads(text)))


def fields_read(readers: Sequence[tuple[Callable[..., Any], int]]) -> Fields | None:
    """All that some functions read of their argument at a position, if they do nothing else with it."""
    uses = [use for reader in readers for use in _uses(*reader)]
    if not uses or None in uses:
        return None
    attributes = tuple(dict.fromkeys(name for use in uses if use for name in use.attributes))
    keys = tuple(dict.fromkeys(key for use in uses if use for key in use.keys))
    return None if attributes and keys else Fields(attributes, keys)


def _uses(call: Callable[..., Any], position: int) -> Iterable[Fields | None]:
    function = getattr(call, "__func__", call)
    if not inspect.isfunction(function):
        return [None]
    code = function.__code__
    position += inspect.ismethod(call)
    if position >= code.co_argcount or not _SEES_LOCALS.isdisjoint(code.co_names):
        return [None]
    name = code.co_varnames[position]
    if name in code.co_cellvars:
        return [None]
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    mentions = (at for at, step in enumerate(steps) if step.opcode in dis.haslocal and name in _names(step))
    return [_use(name, *steps[at : at + 3]) for at in mentions]


def _names(step: dis.Instruction) -> tuple[str, ...]:
    """From Python 3.13, one instruction may name two variables."""
    return step.argval if isinstance(step.argval, tuple) else (step.argval,)


def _use(name: str, load: dis.Instruction, *after: dis.Instruction) -> Fields | None:
    is_on_top = _names(load).index(name) == len(_names(load)) - 1
    if not (is_on_top and load.opname.endswith(("LOAD_FAST", "LOAD_FAST_BORROW"))) or len(after) < 2:
        return None
    first, second = after
    if first.is_jump_target:
        return None
    if first.opname == "LOAD_ATTR":
        return None if first.argval.startswith("_") else Fields((first.argval,), ())
    is_constant = first.opname in ("LOAD_CONST", "LOAD_SMALL_INT") and type(first.argval) in (str, int)
    is_subscript = second.opname == "BINARY_SUBSCR" or (second.opname, second.argrepr) == ("BINARY_OP", "[]")
    return Fields((), (first.argval,)) if is_constant and is_subscript and not second.is_jump_target else None


class Projection(list[Any]):
    """A tuple of some fields for each object."""

    __slots__ = ("fields",)

    def __init__(self, rows: Iterable[Any], fields: str) -> None:
        super().__init__(rows)
        self.fields = fields

    def __reduce__(self) -> tuple[Any, ...]:
        return Projection, (list(self), self.fields)


def project(objects: list[Any], fields: str) -> list[Any]:
    """The objects stay whole if one lacks a field, or if reading one may run any code."""
    attributes, keys = _decode(fields)
    kinds = set(map(type, objects))
    if not (kinds <= {dict, tuple, list} if keys else all(_has_plain(kind, attributes) for kind in kinds)):
        return objects
    read = itemgetter(*keys) if keys else attrgetter(*attributes)
    try:
        return Projection(map(read, objects) if len(attributes or keys) > 1 else zip(map(read, objects)), fields)
    except (LookupError, AttributeError, TypeError):
        return objects


def _has_plain(kind: type, attributes: tuple[str, ...]) -> bool:
    members = {name: member for base in reversed(kind.__mro__) for name, member in vars(base).items()}
    if "__getattr__" in members or members["__getattribute__"] not in (object.__getattribute__, tuple.__getattribute__):
        return False
    found = [members[name] for name in attributes if name in members]
    return all(isinstance(member, _PLAIN_DESCRIPTORS) or not hasattr(type(member), "__get__") for member in found)


def like(source: list[Any], rows: list[Any]) -> list[Any]:
    """Some of a source's rows, in its own form."""
    return Projection(rows, source.fields) if isinstance(source, Projection) else rows


def stand_ins(rows: list[Any]) -> Iterable[Any]:
    """Values that the aggregate cannot tell from the objects."""
    if not isinstance(rows, Projection):
        return rows
    attributes, keys = _decode(rows.fields)
    if keys:
        return map(dict, map(zip, repeat(keys), rows))
    return map(partial(tuple.__new__, _record(attributes)), rows)


@lru_cache(64)
def _record(attributes: tuple[str, ...]) -> type[tuple[Any, ...]]:
    members = {"__slots__": (), "__reduce__": lambda self: (_restore, (attributes, tuple(self)))}
    return type("Record", (namedtuple("Record", attributes),), members)


def _restore(attributes: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    return tuple.__new__(_record(attributes), values)
