"""Reads the globals, attributes and closure variables that stay as they are, without running any of the user's code."""

from __future__ import annotations

import abc
import builtins
import gc
import sys
from collections.abc import Callable, Iterable, Mapping
from types import FunctionType, MemberDescriptorType, MethodDescriptorType, MethodType, ModuleType, SimpleNamespace
from typing import Any, Generic, NamedTuple

from transom._compiling.changes import Changes
from transom._compiling.program import Refused
from transom.row import Row, RowKind

# The value of what `open` has yet to set.
UNOPENED = object()

_MUTABLE = (list, dict, set, Row)
_IDLE_BASES: tuple[Any, ...] = (object, tuple, abc.ABC, Generic)
_DEEPEST, _MOST_ITEMS = 20, 100_000


class Known(NamedTuple):
    """A value that is the same for every row. A mutable container is a copy."""

    value: Any
    # As the source spells it.
    name: str


class Reader:
    def __init__(self, changes: Changes, owner: object, *, opened: bool) -> None:
        self.changes, self._owner, self._opened = changes, owner, opened

    def global_of(self, namespace: Mapping[str, Any], name: str) -> Any:
        self.changes.require_global(name)
        if not self._opened and self.changes.open_sets_global(name):
            return UNOPENED
        if name not in namespace:
            raise Refused(f"{name} is not defined")
        return self._settled(lambda: namespace[name], name, None, namespace)

    def variable(self, function: FunctionType, name: str) -> Any:
        """A name that is not local to the function."""
        free = function.__code__.co_freevars
        if name not in free:
            is_builtin = name not in function.__globals__ and name in vars(builtins)
            return self.global_of(vars(builtins) if is_builtin else function.__globals__, name)
        self.changes.require_cell(name)
        cell = (function.__closure__ or ())[free.index(name)]
        try:
            return self._settled(lambda: cell.cell_contents, name, None, None)
        except ValueError:
            raise Refused(f"{name} is not defined") from None

    def attribute(self, holder: Any, name: str, *, after: type | None = None) -> Any:
        """With `after`, it is what super() finds in a method of that class."""
        if holder is UNOPENED:
            return UNOPENED
        if holder is sys.float_info or holder is RowKind:
            return getattr(holder, name, None)
        found = self.global_of(vars(holder), name) if type(holder) is ModuleType else self._member(holder, name, after)
        is_code = callable(found) or type(found) in (ModuleType, Property)
        if not (is_code or found is UNOPENED or self._is_surveyed(holder, name)):
            raise Refused(f"{name} is not a constant: it belongs to a library, which may change it")
        return found

    def _is_surveyed(self, holder: Any, name: str) -> bool:
        """Whether only the user's code could change the attribute."""
        code = self.changes.code
        if type(holder) is ModuleType:
            is_fixed = holder.__name__ in ("math", "string") or (holder is sys and name in ("maxsize", "float_info"))
            return is_fixed or holder in code.modules
        cls, *bases = (holder if isinstance(holder, type) else type(holder)).__mro__
        if cls is SimpleNamespace:
            return True
        return code.defines(cls) and all(
            code.defines(base) or base in _IDLE_BASES or base.__module__.partition(".")[0] in ("transom", "pyflink")
            for base in bases
        )

    def _member(self, holder: Any, name: str, after: type | None) -> Any:
        self.changes.require_attribute(holder, name)
        if not self._opened and self.changes.open_sets_attribute(holder, name):
            return UNOPENED
        is_class = isinstance(holder, type)
        if isinstance(_inherited(type(holder).__mro__, "__getattribute__").get("__getattribute__"), FunctionType):
            raise Refused(f"{name} is looked up by __getattribute__")
        order = holder.__mro__ if is_class else type(holder).__mro__
        namespace = _inherited(order[order.index(after) + 1 :] if after in order else order, name)
        kind = type(namespace.get(name))
        if is_class and hasattr(type(getattr(type(holder), name, None)), "__set__"):
            raise Refused(f"the attribute {name} of a class is not compiled")
        own = {} if is_class or after or not type(holder).__dictoffset__ else vars(holder)
        if name in own and not hasattr(kind, "__set__"):
            return self._settled(lambda: own[name], name, holder, own)
        if name not in namespace:
            raise Refused(f"{name} is not set once the function is open")
        if not hasattr(kind, "__get__"):
            return self._settled(lambda: namespace[name], name, order[0], namespace)
        return self._bound(namespace[name], holder, name)

    def _bound(self, member: Any, holder: Any, name: str) -> Any:
        is_class = isinstance(holder, type)
        if type(member) is staticmethod:
            return member.__func__
        if type(member) is classmethod:
            return MethodType(member.__func__, holder if is_class else type(holder))
        if type(member) is FunctionType:
            return member if is_class else MethodType(member, holder)
        if is_class and type(member) is MethodDescriptorType:
            return member
        if type(member) is property and not is_class:
            return Property(member.fget, holder)
        is_field = type(member) is MemberDescriptorType or type(member).__name__ == "_tuplegetter"
        if is_field and not is_class and hasattr(holder, name):
            return self._settled(lambda: getattr(holder, name), name, holder, None)
        if name == "__init__" and member is object.__init__:
            return member
        raise Refused(f"{name} is worked out by a {type(member).__name__}")

    def _settled(self, read: Callable[[], Any], name: str, holder: object, home: Mapping[str, Any] | None) -> Any:
        """A mutable container is a constant if every reference to it is a name through which it is only read.

        So none can get into an accumulator or a result, where Python would share it and the host would copy it.
        """
        require_small(read(), name)
        depth = _mutable_depth(read(), _DEEPEST)
        if depth == 0:
            return read()
        if isinstance(holder, tuple):
            raise Refused(f"{name} is not a constant: the tuple that holds it may share it")
        names = [(name, holder), *self._other_names(id(read()), name, home)]
        for each, its_holder in names:
            self.changes.require_contents(each, its_holder, depth)

        if _is_shared(read, len(names)):
            gc.collect()  # What holds it may be garbage.
        if _is_shared(read, len(names)):
            raise Refused(f"{name} is not a constant: something else holds it, and may change it")
        return _copied(read())

    def _other_names(self, identity: int, name: str, home: Mapping[str, Any] | None) -> list[tuple[str, object]]:
        homes: list[tuple[Mapping[str, Any], object]] = [(vars(each), None) for each in self.changes.code.modules]
        if type(self._owner).__dictoffset__ and not isinstance(self._owner, type):
            homes.append((vars(self._owner), self._owner))
        return [
            (each, holder)
            for namespace, holder in homes
            for each, value in list(namespace.items())
            if id(value) == identity and not (namespace is home and each == name)
        ]


class Property(NamedTuple):
    getter: Any
    holder: object


def _inherited(order: Iterable[type], name: str) -> Mapping[str, Any]:
    return next((vars(each) for each in order if name in vars(each)), {})


def _parts(value: Any) -> list[Any]:
    if type(value) is dict:
        return list(value.values())
    return list(value) if type(value) in _MUTABLE or isinstance(value, tuple) else []


def require_small(value: Any, name: str) -> None:
    """Items count at any depth, and as often as they occur."""
    found = [value]
    for each in found:
        if type(each) in _MUTABLE or isinstance(each, tuple):
            if len(found) + len(each) > 1 + _MOST_ITEMS:
                raise Refused(f"{name} has more than {_MOST_ITEMS} items")
            found += _parts(each)


def _mutable_depth(value: Any, room: int) -> int:
    """One more than the most subscripts that lead to a mutable container, or 0 if there is none."""
    if room == 0:
        raise Refused("a constant is nested too deeply")
    if type(value) not in (*_MUTABLE, tuple):
        return 0
    below = max((_mutable_depth(part, room - 1) for part in _parts(value)), default=0)
    return below + 1 if below or type(value) in _MUTABLE else 0


def _is_shared(read: Callable[[], Any], holders: int) -> bool:
    return _references(read) > holders or _shares_a_part(read())


def _references(read: Callable[[], Any]) -> int:
    alone: list[list[Any]] = [[]]
    return sys.getrefcount(read()) - sys.getrefcount(alone[0]) + 1


def _shares_a_part(value: Any) -> bool:
    parts = _parts(value)
    for place in range(len(parts)):
        if _mutable_depth(parts[place], _DEEPEST) == 0:
            continue
        # The value holds it, and so does `parts`.
        if _references(lambda: parts[place]) > 2 or _shares_a_part(parts[place]):  # noqa: B023
            return True
    return False


def _copied(value: Any) -> Any:
    if type(value) is dict:
        return {key: _copied(part) for key, part in value.items()}
    if type(value) is Row:
        restore, arguments = value.__reduce__()
        return restore(*arguments)
    return type(value)(map(_copied, value)) if type(value) in (list, set, tuple) else value
