"""Keeps of each object only the fields that an aggregate reads. They take far less memory, and less time to move."""

from __future__ import annotations

import dataclasses
import dis
import inspect
import json
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, repeat
from operator import attrgetter, itemgetter
from types import MemberDescriptorType
from typing import Any, NamedTuple

_SEES_LOCALS = frozenset(("locals", "vars", "eval", "exec", "breakpoint", "_getframe", "f_locals"))
_HOOKS = frozenset(f"__{name}__" for name in ["getattr", "getattribute", "getstate", "setstate", "reduce", "reduce_ex"])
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
    """For each object, a tuple of some fields, or the only one."""

    __slots__ = ("fields",)

    def __init__(self, rows: Iterable[Any], fields: str) -> None:
        super().__init__(rows)
        self.fields = fields

    def __reduce__(self) -> tuple[Any, ...]:
        return Projection, (self[:], self.fields)


class Collector:
    """Gathers objects as their fields, until one lacks a field or reading one may run any code."""

    def __init__(self, fields: str) -> None:
        self._kept: list[Any] = Projection((), fields) if fields else []
        self._plain_kinds: set[type] = set()

    def add(self, objects: Iterator[Any]) -> list[Any]:
        """Return all that it has."""
        if isinstance(self._kept, Projection):
            self._project(objects, self._kept)
        self._kept += objects
        return self._kept

    def _project(self, objects: Iterator[Any], kept: Projection) -> None:
        attributes, keys = _decode(kept.fields)
        read, plain_kinds = itemgetter(*keys) if keys else attrgetter(*attributes), self._plain_kinds
        for value in objects:
            try:
                if type(value) not in plain_kinds:
                    if not (type(value) in (dict, tuple, list) if keys else _has_plain(type(value), attributes)):
                        break
                    plain_kinds.add(type(value))
                kept.append(read(value))
            except (LookupError, AttributeError, TypeError):
                break
        else:
            return
        self._kept = [*stand_ins(kept), value]


def _has_plain(kind: type, attributes: tuple[str, ...]) -> bool:
    """Whether each is an instance's own, and would be the same in a pickle of it."""
    bases = [base for base in reversed(kind.__mro__) if base is not object]
    members = {name: member for base in bases for name, member in vars(base).items()}
    if any(members.get(name) not in (None, vars(tuple).get(name)) for name in _HOOKS):
        return False
    set_by_init = (
        {field.name for field in dataclasses.fields(kind) if field.init} if dataclasses.is_dataclass(kind) else set()
    )
    for name in members.keys() & attributes:
        is_default = name in set_by_init and not hasattr(type(members[name]), "__get__")
        if not is_default and not isinstance(members[name], _PLAIN_DESCRIPTORS):
            return False
    return True


def like(source: list[Any], rows: Iterable[Any]) -> list[Any]:
    """Some of a source's rows, in its own form."""
    return Projection(rows, source.fields) if isinstance(source, Projection) else list(rows)


def stand_ins(rows: list[Any]) -> Iterable[Any]:
    """Values that the aggregate cannot tell from the objects."""
    if not isinstance(rows, Projection):
        return rows
    attributes, keys = _decode(rows.fields)
    if keys:
        return _dicts(len(keys))(rows, *keys)
    return map(tuple.__new__, repeat(_record(attributes)), rows if len(attributes) > 1 else zip(rows))


@lru_cache(64)
def _dicts(size: int) -> Callable[..., Iterable[Any]]:
    """A display makes a dict in a quarter of the time that dict(zip()) takes."""
    keys, values = (", ".join(f"{letter}{at}" for at in range(size)) for letter in "kv")
    pairs = ", ".join(f"k{at}: v{at}" for at in range(size))
    maker: Callable[..., Iterable[Any]] = eval(f"lambda rows, {keys}: ({{{pairs}}} for {values} in rows)")
    return maker


def join(pieces: list[list[Any]]) -> list[Any]:
    """It is a Projection if all of them are the same one."""
    forms = {piece.fields if isinstance(piece, Projection) else "" for piece in pieces}
    if len(forms) == 1 and "" not in forms:
        return Projection(chain.from_iterable(pieces), forms.pop())
    return list(chain.from_iterable(map(stand_ins, pieces)))


@lru_cache(64)
def _record(attributes: tuple[str, ...]) -> type[tuple[Any, ...]]:
    members = {"__slots__": (), "__reduce__": lambda self: (_restore, (attributes, tuple(self)))}
    return type("Record", (namedtuple("Record", attributes),), members)


def _restore(attributes: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    return tuple.__new__(_record(attributes), values)
