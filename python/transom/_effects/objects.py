"""Attributes, and the methods that Python calls unasked."""

from __future__ import annotations

import functools
import types
from collections.abc import Iterable
from typing import Any

from transom._effects import catalog
from transom._effects.heap import CACHE, Heap, library_name
from transom._effects.origins import Origins
from transom._effects.sources import Sources
from transom._effects.values import (
    IMMUTABLE,
    Arguments,
    Bound,
    Code,
    Live,
    Method,
    Named,
    Thing,
    Vague,
    Value,
    one,
    union,
)

ABSENT: Any = object()
_SLOTS = (types.MemberDescriptorType, types.GetSetDescriptorType)
_IN_PLACE = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift")
_STORING = frozenset(
    {"__setattr__", "__delattr__", "__setitem__", "__delitem__", *(f"__i{name}__" for name in _IN_PLACE)}
)
# These are followed where they are called, or else are no part of a function's work.
_NOT_IMPLICIT = _STORING | {
    f"__{name}__"
    for name in (
        *("init", "new", "post_init", "init_subclass", "class_getitem", "set_name", "call", "enter", "exit"),
        *("getstate", "setstate", "reduce", "reduce_ex", "getnewargs", "annotate", "annotate_func"),
    )
}


def class_attribute(kinds: Iterable[type], name: str) -> Any:
    return next((vars(kind)[name] for kind in kinds if name in vars(kind)), ABSENT)


def _is_function_class(kind: type) -> bool:
    bases = kind.__mro__
    return any(base.__module__ == "transom.functions" or "create_accumulator" in vars(base) for base in bases)


class Objects(Heap):
    """A value of unknown type may be an instance of any of the user's classes."""

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self.origins = Origins(sources, self.findings)
        # What open gives the attributes of live objects.
        self._set_up: dict[tuple[Thing, str], set[Thing]] = {}
        # The things whose implicit methods this reading has followed.
        self.met: set[Thing] = set()
        self._known_hooks: dict[int, list[str]] = {}

    def call(self, callee: Value, arguments: Arguments) -> Value:
        raise NotImplementedError

    @functools.cached_property
    def _record_classes(self) -> list[type]:
        """The classes that a row or an accumulator may have."""
        return [kind for kind in self.sources.classes if not _is_function_class(kind)]

    def classes_of(self, thing: Thing) -> list[type]:
        if isinstance(thing, Vague):
            return self._record_classes
        return [] if thing.kind is None else [thing.kind]

    def is_users(self, found: Any) -> bool:
        """Whether a class's attribute is code of the user's. A record's generated methods are not."""
        found = getattr(found, "__func__", found) if isinstance(found, (staticmethod, classmethod)) else found
        if not isinstance(found, types.FunctionType):
            return isinstance(found, (CACHE, functools.partialmethod, functools.singledispatchmethod))
        wrapped = getattr(found, "__wrapped__", None)
        file = found.__code__.co_filename
        is_generated = file.startswith("<") and found.__name__.startswith("__") and file != "<stdin>"
        return (self.sources.has_file(file) and not is_generated) or self.is_users(wrapped)

    def named(self, name: str) -> Value:
        return one(self.intern((Named, name), lambda: Named(name)))

    def attribute(self, value: Value, name: str) -> Value:
        if name in ("__name__", "__qualname__", "__doc__"):
            return IMMUTABLE
        if name == "__class__":
            return self.type_of(value)
        if name == "__dict__":
            return value
        return self.meet(union(self._attribute(thing, name) for thing in value))

    def type_of(self, value: Value) -> Value:
        return union(self.live([thing.kind]) if thing.kind else one(self.hidden) for thing in value)

    def _attribute(self, thing: Thing, name: str) -> Value:
        if isinstance(thing, Named):
            return self.named(f"{thing.name}.{name}")
        if isinstance(thing, Method):  # It stands beside the field of that name, which is what is being used.
            return IMMUTABLE
        if isinstance(thing, Code):
            return one(self.hidden)
        if isinstance(thing, Live):
            return self._live_attribute(thing, name)
        found = self.parts(thing) | self.from_classes(thing, name)
        is_method = name in catalog.METHODS or name in catalog.CHANGING_METHODS
        return found | self._method(thing, name) if is_method else found

    def from_classes(self, thing: Thing, name: str) -> Value:
        """What the user's classes give an instance under this name."""
        kinds = [kind for kind in self.classes_of(thing) if self.sources.has_class(kind)]
        return union(self.bind(class_attribute(kind.__mro__, name), thing, kind) for kind in kinds)

    def _method(self, thing: Thing, name: str) -> Value:
        return one(self.intern((Method, thing, name), lambda: Method(thing, name)))

    def _live_attribute(self, thing: Live, name: str) -> Value:
        first = thing.objects[0]
        self.origins.note_attribute(first, name)
        if isinstance(first, types.ModuleType):
            return self._module_attribute(first, name)
        if isinstance(first, type):
            return self._attribute_of_class(first, name)
        kind = type(first)
        in_class = class_attribute(kind.__mro__, name)
        if isinstance(in_class, _SLOTS) or type(in_class).__name__ == "_tuplegetter":
            stored = [getattr(each, name, None) for each in thing.objects]
        else:
            stored = [vars(each)[name] for each in thing.objects if name in getattr(each, "__dict__", ())]
        later = self._set_up.get((thing, name))
        found = self.live(stored, own=thing.own) | (later or IMMUTABLE)
        if in_class is ABSENT:
            return found if stored or later is not None else self.parts(thing) | one(self.hidden)
        if len(stored) == len(thing.objects) and not hasattr(in_class, "__set__"):
            return found
        if callable(in_class) and hasattr(in_class, "__get__") and not self.is_users(in_class):
            return found | self._method(thing, name)
        return found | self.bind(in_class, thing, kind)

    def _module_attribute(self, module: types.ModuleType, name: str) -> Value:
        if name in vars(module):
            return self.live([vars(module)[name]])
        if self.sources.has_module(module.__name__):
            return self.doubt(f"{module.__name__}.{name} is not loaded")
        return self.named(f"{module.__name__}.{name}")

    def _attribute_of_class(self, kind: type, name: str) -> Value:
        found = class_attribute(kind.__mro__, name)
        if found is ABSENT and hasattr(kind, "__members__"):
            return self.live(kind.__members__.values())
        is_routine = isinstance(found, (classmethod, staticmethod)) or (callable(found) and hasattr(found, "__get__"))
        if is_routine and not self.is_users(found):
            definer = next(base for base in kind.__mro__ if name in vars(base))
            return self.named(f"{library_name(definer)}.{name}")
        if isinstance(found, (classmethod, staticmethod)):
            return self.bind(found, self.hidden, kind)
        return one(self.hidden) if found is ABSENT else self.live([found])

    def bind(self, found: Any, receiver: Thing, kind: type) -> Value:
        """What an instance gets from an attribute of its class."""
        if found is ABSENT or isinstance(found, _SLOTS) or type(found).__name__ == "_tuplegetter":
            return IMMUTABLE
        if isinstance(found, staticmethod):
            return self.live([found.__func__])
        if isinstance(found, classmethod):
            return union(self._bound(found.__func__, each) for each in self.live([kind]))
        if isinstance(found, (types.FunctionType, CACHE)):
            return self._bound(found, receiver) if self.is_users(found) else IMMUTABLE
        if isinstance(found, property) and self.is_users(found.fget):
            return self.call(self.live([found.fget]), Arguments([one(receiver)]))
        if isinstance(found, functools.cached_property):
            result = self.call(self.live([found.func]), Arguments([one(receiver)]))
            if not receiver.lasting:
                self.change(one(receiver), result, "")
            return result | one(self.hidden) if result and receiver.lasting else result
        if not hasattr(type(found), "__get__"):
            return self.live([found])
        if self.sources.has_class(type(found)) or self.is_users(found):
            return self.doubt(f"it uses the descriptor {type(found).__name__}")
        return IMMUTABLE if callable(found) else self.parts(receiver)

    def _bound(self, function: Any, receiver: Thing) -> Value:
        (thing,) = self.live([function])
        return one(self.intern((Bound, thing, receiver), lambda: Bound(thing, receiver)))

    def store(self, value: Value, kept: Value, cause: str, attribute: str = "") -> None:
        """An assignment to an item or attribute, or an operator in place."""
        self.change(value, kept, cause)
        for thing in value:
            if attribute and self.setting_up:
                self.add(self._set_up.setdefault((thing, attribute), set()), kept)
            for kind in self.classes_of(thing):
                hooks = [class_attribute(kind.__mro__, name) for name in self._hooks(kind) if name in _STORING]
                found = class_attribute(kind.__mro__, attribute)
                if isinstance(found, property):
                    hooks += [found.fset, found.fdel]
                elif hasattr(found, "__set__"):
                    self.bind(found, thing, kind)
                if hooks:
                    self.call(self.live(filter(self.is_users, hooks)), Arguments([one(thing)], loose=kept))

    def _hooks(self, kind: type) -> list[str]:
        if id(kind) not in self._known_hooks:
            members = (each for base in kind.__mro__ if self.sources.has_class(base) for each in vars(base).items())
            self._known_hooks[id(kind)] = [name for name, found in members if name[:2] == "__" and self.is_users(found)]
        return self._known_hooks[id(kind)]

    def meet(self, value: Value) -> Value:
        """Follow the methods that operators and libraries may call on these things, which then hold the results."""
        for thing in value - self.met:
            self.met.add(thing)
            for kind in self.classes_of(thing):
                for name in self._hooks(kind):
                    if name not in _NOT_IMPLICIT:
                        method = self.bind(class_attribute(kind.__mro__, name), thing, kind)
                        result = self.call(method, Arguments(loose=frozenset((thing, self.argument))))
                        self.add(thing.holds, result if name not in ("__repr__", "__str__", "__hash__") else ())
        return value
