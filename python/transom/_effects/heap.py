"""The things of one survey: what holds what, and what has been changed."""

from __future__ import annotations

import collections
import functools
import gc
import types
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from transom._effects import catalog
from transom._effects.findings import Findings, Level
from transom._effects.sources import Sources, text_of
from transom._effects.values import IMMUTABLE, Code, Live, Made, Thing, Vague, Value, is_atom, is_frozen, one, union

_T = TypeVar("_T", bound=Thing)

CACHE = type(functools.lru_cache(len))
ROUTINES = (types.FunctionType, types.BuiltinFunctionType, types.MethodType, types.MethodDescriptorType, CACHE)
_SINGLE = (*ROUTINES, type, types.ModuleType, functools.partial)
_CONTAINERS = (dict, list, set, frozenset, tuple, collections.deque, types.MappingProxyType)
# A survey gives up after this many steps, which take about a tenth of a second.
_MOST_STEPS = 30_000


class TooLarge(Exception):
    """The survey would take too long."""


class Heap:
    """Facts are only ever added, so a survey reads the code again until `grew` stays false."""

    def __init__(self, sources: Sources) -> None:
        self.sources, self.findings = sources, Findings()
        self.grew = False
        # Whether the code being read is a constructor, open or close.
        self.setting_up = False
        # The expression being read, with its frame.
        self.site: Hashable = None
        self.argument, self.other = Vague(), Vague()
        # A part of the argument that has been through arithmetic or ordering. To keep it is to keep a number.
        self.operand = Vague()
        # What outlives the call and cannot be looked at.
        self.hidden = Vague(lasting=True)
        self.changed: set[Thing] = set()
        # A library's iterators, which may run the user's code between their items.
        self.iterators: set[Thing] = set()
        # Whether something mutable was put where it outlives the call, and is followed no further.
        self.leaks = False
        self._things: dict[Hashable, Any] = {}
        self._steps = 0

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise TooLarge

    def intern(self, key: Hashable, make: Callable[[], _T]) -> _T:
        if key not in self._things:
            self.spend(1)
            self._things[key] = make()
        thing: _T = self._things[key]
        return thing

    def add(self, to: set[Thing], value: Iterable[Thing]) -> None:
        before = len(to)
        to.update(value)
        self.grew |= len(to) > before

    def made(self, holds: Value = IMMUTABLE, kind: type | None = None) -> Value:
        thing = self.intern((Made, self.site, kind), lambda: Made(lasting=self.setting_up, kind=kind))
        self.add(thing.holds, holds)
        return one(thing)

    def vague(self, holds: Value = IMMUTABLE) -> Value:
        thing = self.intern((Vague, self.site), lambda: Vague(lasting=self.setting_up))
        self.add(thing.holds, holds)
        return one(thing)

    def things_made_at(self, sites: set[Hashable]) -> Value:
        keys = (key for key in self._things if isinstance(key, tuple) and key[0] in (Made, Vague))
        return frozenset(self._things[key] for key in keys if key[1] in sites)

    def live(self, objects: Iterable[Any], *, own: bool = False) -> Value:
        objects = list(objects)
        groups: list[list[Any]] = []
        for kind in dict.fromkeys(map(type, objects)):
            if not is_atom(kind):
                alike = list({id(each): each for each in objects if type(each) is kind}.values())
                groups += [[each] for each in alike] if issubclass(kind, _SINGLE) else [alike]
        return frozenset(
            self.intern((own, *map(id, group)), functools.partial(Live, group, own=own)) for group in groups
        )

    def parts(self, thing: Thing) -> Value:
        """The members and attributes of a thing."""
        self.spend(1)
        if isinstance(thing, Live):
            if thing.parts is None:
                thing.parts = self._live_parts(thing)
            return thing.parts | thing.holds
        return frozenset(thing.holds) | (one(thing) if isinstance(thing, Vague) else IMMUTABLE)

    def _live_parts(self, thing: Live) -> Value:
        kind = type(thing.objects[0])
        if issubclass(kind, _SINGLE) or kind is object:
            return IMMUTABLE
        if is_frozen(kind) and hasattr(kind, "__members__"):
            return self.live(each.value for each in thing.objects)
        if kind.__module__ == "numpy" and all(getattr(each, "ndim", 0) == 1 for each in thing.objects):
            return one(self.hidden) if any(each.dtype.hasobject for each in thing.objects) else IMMUTABLE
        if not (issubclass(kind, _CONTAINERS) or self.sources.has_class(kind) or kind.__module__ == "transom.row"):
            return one(self.hidden)
        inside = gc.get_referents(*thing.objects)
        if self.sources.has_class(kind):
            inside = [each for each in inside if each is not kind]
        # Another function may fill a container that is empty now.
        is_unfilled = kind in (dict, list) and not all(thing.objects) and not thing.own
        return self.live(inside, own=thing.own) | (one(self.hidden) if is_unfilled else IMMUTABLE)

    def reach(self, value: Iterable[Thing]) -> Value:
        """The things of a value, and all that they hold at any depth."""
        found = dict.fromkeys(value)
        queue = list(found)
        for thing in queue:
            new = [part for part in self.parts(thing) if part not in found]
            found.update(dict.fromkeys(new))
            queue += new
        return frozenset(found)

    def mutable(self, value: Iterable[Thing]) -> Value:
        return frozenset(thing for thing in value if not _is_constant(thing))

    def change(self, value: Iterable[Thing], kept: Value, cause: str) -> None:
        """Note that the things of `value` change, and may hold `kept` from now on."""
        for thing in value:
            if isinstance(thing, Code):
                continue
            self.changed.add(thing)
            is_set_up = self.setting_up and thing is not self.hidden and (not isinstance(thing, Live) or thing.own)
            if thing.lasting and not is_set_up:
                self.change_state(kept, cause)
            else:
                self.add(thing.holds, kept)

    def change_state(self, kept: Value, cause: str) -> None:
        self.findings.note(Level.STATE, cause)
        self.leaks |= bool(kept)

    def doubt(self, cause: str) -> Value:
        self.findings.note(Level.DOUBT, cause)
        return IMMUTABLE

    def members(self, value: Value) -> Value:
        """What indexing or iterating gives."""
        for thing in value:
            if isinstance(thing, Live) and thing.kind is not None:
                if hasattr(thing.kind, "__next__"):
                    self.change(one(thing), IMMUTABLE, "it advances an iterator that outlives the call")
                self.note_use(thing.kind)
        return union(map(self.parts, value))

    def look_up(self, container: Value) -> None:
        for thing in container:
            is_filling = isinstance(thing, Live) and isinstance(thing.objects[0], collections.defaultdict)
            if is_filling or (thing is self.argument and "defaultdict" in text_of(self.findings.file)):
                self.change(one(thing), IMMUTABLE, "it reads a defaultdict, which adds the keys that it lacks")

    def note_use(self, kind: type) -> None:
        """Note the use of an instance, if its class is of a library that acts."""
        if not self.sources.has_class(kind):
            name = library_name(kind)
            self.findings.note(catalog.find(catalog.ACTIONS, name) or Level.NONE, f"it uses {name}")

    def as_operands(self, value: Value) -> Value:
        return frozenset(self.operand if thing is self.argument else thing for thing in value)

    def arithmetic(self, value: Value) -> Value:
        """What an operator gives. It may join containers, or be the user's own."""
        inside = union(one(self.operand) if thing is self.argument else self.parts(thing) for thing in value)
        instances = {thing for thing in inside if isinstance(thing, Made) and thing.kind is not None}
        return self.made(inside) | instances if value else IMMUTABLE


def library_name(found: Any) -> str:
    """The dotted name of a class or function, as the catalog writes it."""
    module = getattr(found, "__module__", None) or getattr(getattr(found, "__objclass__", None), "__module__", "")
    name = getattr(found, "__qualname__", None) or getattr(found, "__name__", "")
    return f"{str(module).lstrip('_')}.{name}".removeprefix("builtins.")


def _is_constant(thing: Thing) -> bool:
    if isinstance(thing, Live):
        return isinstance(thing.objects[0], _SINGLE) or is_frozen(type(thing.objects[0]))
    return isinstance(thing, Code)
