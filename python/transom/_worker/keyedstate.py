"""Tells, without running it, whether a map, filter or flat map asks for keyed state."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, ModuleType

from transom import _loading
from transom._codenames import names_in
from transom._descriptors import StateDescriptor
from transom._effects.calls import closure_of
from transom._loading.survey import is_users
from transom._worker import worker_pb2 as pb
from transom._worker.functions import prepare

_GETTERS = {"get_state", "get_list_state", "get_map_state", "get_reducing_state", "get_aggregating_state"}


def keeps_state(request: pb.Classify) -> bool:
    prepare(request.code)
    return asks_for_state(_loading.load(request.function.target))


def asks_for_state(target: object) -> bool:
    """It does if the code that it can reach has an `open`, knows a descriptor, and names a way to get state."""
    reach = _Reach(target)
    return reach.has_open and reach.has_descriptor and not _GETTERS.isdisjoint(reach.names)


class _Reach:
    def __init__(self, start: object) -> None:
        self.names: set[str] = set()
        self.has_open = self.has_descriptor = False
        waiting, seen = [start], {}
        while waiting:
            found = waiting.pop()
            if id(found) not in seen:
                seen[id(found)] = found
                with suppress(Exception):  # An object such as a proxy may refuse to be looked into.
                    waiting.extend(self._visit(found))

    def _visit(self, found: object) -> Iterator[object]:
        kind = found if isinstance(found, type) else type(found)
        if issubclass(kind, StateDescriptor):
            self.has_descriptor = True
        elif isinstance(found, FunctionType):
            yield from self._visit_function(found)
        elif isinstance(found, (staticmethod, classmethod)):
            yield found.__func__
        elif isinstance(found, property):
            yield found.fget
        elif _is_users_class(kind):
            self.has_open = self.has_open or "open" in vars(kind)
            yield from getattr(found, "__dict__", {}).values()
            yield from kind.__mro__

    def _visit_function(self, function: FunctionType) -> Iterator[object]:
        if not is_users(function.__code__.co_filename):
            return
        names = set(names_in(function.__code__))
        self.names |= names
        known = names | function.__globals__.keys()
        self.has_descriptor = self.has_descriptor or any(name.endswith("StateDescriptor") for name in known)
        for value in [function.__globals__.get(name) for name in names]:
            yield from map(vars(value).get, names) if isinstance(value, ModuleType) else [value]
        yield from closure_of(function).values()


def _is_users_class(kind: type) -> bool:
    return kind.__module__.partition(".")[0] not in ("builtins", "transom")
