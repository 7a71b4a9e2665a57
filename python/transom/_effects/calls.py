"""Follows a call to whatever it may run."""

from __future__ import annotations

import dataclasses
import functools
import operator
import types
from collections.abc import Hashable
from typing import Any

from transom._effects import catalog
from transom._effects.heap import CACHE, library_name
from transom._effects.library import Library
from transom._effects.objects import ABSENT, class_attribute
from transom._effects.sources import Definition, Sources, definitions
from transom._effects.values import (
    IMMUTABLE,
    Arguments,
    Bound,
    Inner,
    Live,
    Made,
    Method,
    Named,
    Thing,
    Vague,
    Value,
    one,
    union,
)


class Calls(Library):
    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._under_way: set[Hashable] = set()

    def run(self, function: Inner | types.FunctionType, node: Definition, arguments: Arguments) -> Value:
        raise NotImplementedError

    def call(self, callee: Value, arguments: Arguments) -> Value:
        results = []
        for thing in callee:
            self.spend(2)
            key = (thing, self.site, arguments.all())
            if key not in self._under_way:  # A library may be given a function that leads back to it.
                self._under_way.add(key)
                results.append(self._call(thing, arguments))
                self._under_way.remove(key)
        return self.meet(union(results))

    def call_method(self, receiver: Value, name: str, arguments: Arguments) -> Value:
        if not receiver:
            return self.call_library_method(None, name, arguments)
        return union(self._call_method(thing, name, arguments) for thing in receiver)

    def _call_method(self, thing: Thing, name: str, arguments: Arguments) -> Value:
        if not isinstance(thing, (Made, Vague)):
            return self.call(self.attribute(one(thing), name), arguments)
        own = self.from_classes(thing, name)
        result = self.call(own, arguments)
        if not own and thing.kind is not None:  # An attribute may hold a function.
            result = self.call_back(frozenset(thing.holds), arguments.all())
        is_built_in = name in catalog.METHODS or name in catalog.CHANGING_METHODS
        if own and (isinstance(thing, Made) or not is_built_in):
            return result
        return result | self.call_library_method(thing, name, arguments)

    def call_inherited(self, receiver: Value, after: type, name: str, arguments: Arguments) -> Value:
        """A call through super()."""
        results = []
        for thing in receiver:
            kind = thing.kind if thing.kind is not None and after in thing.kind.__mro__ else after
            found = class_attribute(kind.__mro__[kind.__mro__.index(after) + 1 :], name)
            if self.is_users(found):
                results.append(self.call(self.bind(found, thing, kind), arguments))
            elif name == "__new__":
                results.append(self.made(arguments.all(), after))
            elif name not in ("open", "close"):
                results.append(self.call_library_method(thing, name, arguments))
        return union(results)

    def _call(self, thing: Thing, arguments: Arguments) -> Value:
        if isinstance(thing, Named):
            return self.call_function(thing.name, arguments)
        if isinstance(thing, Method):
            return self.call_library_method(thing.receiver, thing.name, arguments)
        if isinstance(thing, Bound):
            return self.call(one(thing.function), arguments.after(one(thing.receiver)))
        if isinstance(thing, Inner):
            return self.run(thing, thing.node, arguments)
        if isinstance(thing, Live):
            return self._call_live(thing, arguments)
        if thing in (self.argument, self.other, self.hidden):
            return self.doubt("it calls a function that is only known when it runs")
        return self._call_method(thing, "__call__", arguments)

    def _call_live(self, thing: Live, arguments: Arguments) -> Value:
        found = thing.objects[0]
        if isinstance(found, type):
            return self._construct(found, arguments)
        if isinstance(found, CACHE):
            result = self.call(self.live([found.__wrapped__]), arguments)
            return result | one(self.hidden) if self.mutable(result) else result
        if isinstance(found, functools.partial):
            return self._call_partial(found, arguments)
        if isinstance(found, types.FunctionType):
            return self._call_python(found, arguments)
        if isinstance(found, types.MethodType) and self.is_users(found.__func__):
            receiver = self.meet(self.live([found.__self__], own=thing.own))
            return self.call(self.live([found.__func__]), arguments.after(receiver))
        if isinstance(found, (operator.itemgetter, operator.attrgetter)):
            return self.reach(arguments.all())
        if self.sources.has_class(type(found)):
            return self.call(self.attribute(one(thing), "__call__"), arguments)
        return self._call_foreign(thing, found, arguments)

    def _call_foreign(self, thing: Live, found: Any, arguments: Arguments) -> Value:
        if not callable(found):
            return IMMUTABLE
        if type(found).__name__ == "ufunc":
            return self.call_function(f"numpy.{found.__name__}", arguments)
        if not hasattr(type(found), "__get__") and not isinstance(found, (types.BuiltinFunctionType, types.MethodType)):
            return self.doubt(f"it calls an instance of {library_name(type(found))}")
        receiver = getattr(found, "__self__", None)
        if isinstance(receiver, type):
            return self.call_function(f"{library_name(receiver)}.{found.__name__}", arguments)
        if receiver is None or isinstance(receiver, types.ModuleType):
            return self.call_function(library_name(found), arguments)
        if library_name(type(receiver)).startswith(("random.", "numpy.random.")):
            return self.call_function(f"random.{found.__name__}", arguments)
        (held,) = self.live([receiver], own=thing.own) or (None,)
        return self.call_library_method(held, found.__name__, arguments)

    def _call_partial(self, found: functools.partial[Any], arguments: Arguments) -> Value:
        positional = [self.live([each]) for each in found.args] + arguments.positional
        named = {name: self.live([each]) for name, each in found.keywords.items()} | arguments.named
        return self.call(self.live([found.func]), Arguments(positional, named, arguments.loose))

    def _call_python(self, function: types.FunctionType, arguments: Arguments) -> Value:
        if self.sources.has_file(function.__code__.co_filename):
            nodes = definitions(function.__code__)
            if not nodes:
                return self.doubt(f"the source of {function.__name__} cannot be read")
            return union(self.run(function, node, arguments) for node in nodes)
        if self.is_users(function) or any(map(self.is_users, closure_of(function).values())):
            return self.doubt(f"a library wraps {function.__name__}")
        return self.call_function(library_name(function), arguments)

    def _construct(self, kind: type, arguments: Arguments) -> Value:
        is_record = issubclass(kind, tuple) and hasattr(kind, "_fields")
        if not self.sources.has_class(kind) and not is_record:
            return self.call_function(library_name(kind), arguments)
        if self.sources.has_class(type(kind)):
            return self.doubt(f"{kind.__name__} has a metaclass")
        if hasattr(kind, "__members__"):
            return self.live(kind.__members__.values())
        instance = self.made(kind=kind)
        new, init = (class_attribute(kind.__mro__, name) for name in ("__new__", "__init__"))
        if self.is_users(new):
            instance |= self.call(self.live([new.__func__]), arguments.after(self.live([kind])))
        if self.is_users(init):
            self.call(self.live([init]), arguments.after(instance))
            return instance
        given = arguments.all() | self._defaults(kind)
        self.made(given if is_record or dataclasses.is_dataclass(kind) else given | self.members(given), kind)
        finish = class_attribute(kind.__mro__, "__post_init__")
        if finish is not ABSENT:
            self.call(self.live([finish]), Arguments([instance], loose=given))
        return instance

    def _defaults(self, kind: type) -> Value:
        if not dataclasses.is_dataclass(kind):
            return self.live(getattr(kind, "_field_defaults", {}).values())
        fields = dataclasses.fields(kind)
        defaults = [each.default for each in fields if each.default is not dataclasses.MISSING]
        factories = [each.default_factory for each in fields if each.default_factory is not dataclasses.MISSING]
        return self.live(defaults) | self.call(self.live(factories), Arguments())


def closure_of(function: types.FunctionType) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        try:
            found[name] = cell.cell_contents
        except ValueError:  # It is not set yet.
            continue
    return found
