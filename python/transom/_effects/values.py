"""What a survey knows of a value: the mutable or callable things that it may be. An immutable value is none."""

from __future__ import annotations

import enum
import re
import types
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from transom._effects.sources import Definition, Outline


class Thing:
    """Stands for some objects. `holds` is what the surveyed code may have put in them."""

    def __init__(self, *, lasting: bool = False, kind: type | None = None) -> None:
        self.lasting, self.kind = lasting, kind
        self.holds: set[Thing] = set()


Value = frozenset[Thing]
IMMUTABLE: Value = frozenset()


def one(thing: Thing) -> Value:
    return frozenset((thing,))


def union(values: Iterable[Iterable[Thing]]) -> Value:
    return IMMUTABLE.union(*values)


class Made(Thing):
    """A container, or an instance of the user's class `kind`, that holds only what it was given."""


class Vague(Thing):
    """An object of any type, and all its parts."""


class Wear(Made):
    """A mark beside an object that reading may change. That object's members do not bear it."""


class Live(Thing):
    """Objects of one type that exist now. They are `own` if they were reached through attributes of the owner."""

    def __init__(self, objects: list[Any], *, own: bool) -> None:
        super().__init__(lasting=True, kind=type(objects[0]))
        self.objects, self.own = objects, own
        self.parts: Value | None = None


class Code(Thing):
    """Something to call, which has no state."""


class Named(Code):
    """A module, class or function of a library."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name


class Method(Code):
    """A method that a library defines, with its receiver."""

    def __init__(self, receiver: Thing, name: str) -> None:
        super().__init__()
        self.receiver, self.name = receiver, name


class Bound(Code):
    """One of the user's methods, with its receiver."""

    def __init__(self, function: Thing, receiver: Thing) -> None:
        super().__init__()
        self.function, self.receiver = function, receiver


class Inner(Code):
    """A function that the surveyed code defines. It holds its default arguments."""

    def __init__(self, node: Definition, frame: Frame) -> None:
        super().__init__()
        self.node, self.frame = node, frame


class Frame:
    """The variables of all the calls of a function from one place, or of a comprehension."""

    def __init__(self, function: types.FunctionType, outline: Outline | None, parent: Frame | None) -> None:
        self.function, self.outline, self.parent = function, outline, parent
        self.lasting = False
        # By name and by the line of the assignment that replaced all earlier values.
        self.variables: dict[tuple[str, int], set[Thing]] = {}
        self.versions: dict[str, int] = {}
        self.receiver: set[Thing] = set()
        self.results: set[Thing] = set()

    def variable(self, name: str) -> set[Thing]:
        return self.variables.setdefault((name, self.versions.get(name, 0)), set())

    def holder(self, name: str) -> Frame | None:
        """The frame that has this variable. None if it is a global, or in the closure of a live function."""
        if self.outline is not None and name in self.outline.globals:
            return None
        if (name, 0) in self.variables or (self.outline is not None and name in self.outline.locals):
            return self
        return None if self.parent is None else self.parent.holder(name)


@dataclass
class Arguments:
    """The arguments of a call. Those in `loose` may be at any position, or have any name."""

    positional: list[Value] = field(default_factory=list)
    named: dict[str, Value] = field(default_factory=dict)
    loose: Value | None = None
    # The mode, should this be a call that opens a file. None if it is computed.
    mode: str | None = None

    def all(self) -> Value:
        return union((*self.positional, *self.named.values(), self.loose or IMMUTABLE))

    def first(self) -> Value:
        return self.positional[0] if self.positional else self.loose or IMMUTABLE

    def rest(self) -> Arguments:
        return Arguments(self.positional[1:], self.named, self.loose)

    def after(self, receiver: Value) -> Arguments:
        return Arguments([receiver, *self.positional], self.named, self.loose)


_ATOMS = (type(None), bool, int, float, complex, str, bytes, range, slice, type(...), re.Pattern, re.Match)
_MODULES_OF_ATOMS = frozenset(
    {"datetime", "decimal", "fractions", "uuid", "zoneinfo", "ipaddress", "typing", "_struct", "transom.time"}
)


def is_atom(kind: type) -> bool:
    """Whether instances are immutable, and have only a library's methods."""
    if kind.__module__ in _MODULES_OF_ATOMS:
        return kind.__name__ != "Context"
    return kind in _ATOMS or (kind.__module__ == "numpy" and hasattr(kind, "is_integer"))


def is_frozen(kind: type) -> bool:
    """Whether instances are immutable, though their members may not be."""
    is_frozen_record = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
    return is_frozen_record or kind in (tuple, frozenset) or issubclass(kind, enum.Enum) or _is_named_tuple(kind)


def _is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and not kind.__dictoffset__
