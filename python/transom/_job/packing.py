"""Pickles a script's functions, and says what is in the way if one cannot be."""

from __future__ import annotations

import dataclasses
import inspect
import io
import marshal
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

import cloudpickle

from transom._codenames import names_in
from transom._describing import summary
from transom._job import verdicts
from transom._job.parcel import Parcel
from transom._standin import StandIn
from transom.functions import Function, overrides

# A dataclass knows these by identity, which older releases of cloudpickle lose.
_SINGLETONS = {
    id(getattr(dataclasses, name)): name for name in ("MISSING", "_FIELD", "_FIELD_CLASSVAR", "_FIELD_INITVAR")
}
_OF_EVERY_CLASS = ("__dict__", "__weakref__", "_abc_impl")


class _Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # Newer releases drop its file's name, by which its source is found.
            return marshal.loads, (marshal.dumps(value),)
        name = _SINGLETONS.get(id(value))
        return super().reducer_override(value) if name is None else (getattr, (dataclasses, name))


def _pickled(value: Any) -> bytes:
    written = io.BytesIO()
    _Pickler(written, 5).dump(value)
    return written.getvalue()


def pack(function: Any, *methods: str) -> Parcel:
    """Take a function of the user's as it is now, as PyFlink does. It needs one of `methods`, or to be callable."""
    file, _, line = verdicts.place().rpartition(":")
    name = _name_of(function)
    label = f"{file}:{name}[line {line}]" if name == "<lambda>" else f"{file}:{name}"
    if isinstance(function, StandIn):  # It has been refused.
        return Parcel(label, b"", methods)
    if inspect.isclass(function) and overrides(function, methods[0]):
        raise TypeError(f"{name} is a class; give an instance of it, as in {name}()")
    if not (callable(function) or any(overrides(function, method) for method in methods)):
        raise TypeError(f"{name} is not a function, and has no method {' or '.join(methods)}")
    try:
        return Parcel(label, _pickled(function), methods)
    except Exception as error:
        verdicts.object_to(_why_unpicklable(name, function, error))
        return Parcel(label, b"", methods)


def pack_own(label: str, function: Any, method: str = "map", **settings: Any) -> Parcel:
    """For a row function of Transom's."""
    return Parcel(label, _pickled(function), (method,), **{"is_pure": True, **settings})


def pack_classes() -> dict[str, bytes]:
    """Those at the top of the script. One that cannot be pickled is in no function that could."""
    classes = {}
    for name, value in list(vars(sys.modules["__main__"]).items()):
        if isinstance(value, type) and (value.__module__, value.__qualname__) == ("__main__", name):
            with suppress(Exception):
                classes[name] = _pickled(value)
    return classes


def _name_of(function: Any) -> str:
    name = None if isinstance(function, StandIn) else getattr(function, "__name__", None)
    return name if isinstance(name, str) else type(function).__name__


def _why_unpicklable(name: str, function: Any, error: Exception) -> str:
    path, culprit = _find_culprit(function, {id(function)})
    if not path:
        return f"{name} cannot be pickled for the workers: {summary(error)}"
    return (
        f"{name} cannot be pickled for the workers, since it holds {', which holds '.join(path)}, "
        f"a {type(culprit).__name__} ({summary(error)}); make that in the open method of a function's class"
    )


def _find_culprit(value: Any, seen: set[int]) -> tuple[list[str], Any]:
    """The names that lead to the innermost part that cannot be pickled, and that part."""
    for name, part in _named_parts(value):
        if id(part) in seen:
            continue
        seen.add(id(part))
        try:
            _pickled(part)
        except Exception:
            path, culprit = _find_culprit(part, seen)
            if path or not _is_scripts(part):  # Otherwise it only leads back to what has been seen.
                return [name, *path], culprit
    return [], value


def _is_scripts(value: Any) -> bool:
    return isinstance(value, (type, FunctionType)) and value.__module__ == "__main__"


def _named_parts(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, FunctionType):
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or ()):
            with suppress(ValueError):  # The cell is empty.
                yield name, cell.cell_contents
        yield from ((name, value.__globals__[name]) for name in names_in(value.__code__) if name in value.__globals__)
        yield from (("a default argument", default) for default in value.__defaults__ or ())
    elif inspect.ismethod(value):
        yield "self", value.__self__
    elif isinstance(value, dict):
        yield from ((f"the item {key!r}", item) for key, item in value.items())
    elif isinstance(value, (list, tuple)):
        yield from ((f"the item {at}", item) for at, item in enumerate(value))
    elif isinstance(value, type):
        members = ((name, part) for name, part in vars(value).items() if name not in _OF_EVERY_CLASS)
        yield from ((f"{value.__name__}.{name}", part) for name, part in members)
    elif type(value).__module__ == "__main__" or isinstance(value, Function):
        yield from ((f"self.{name}", part) for name, part in getattr(value, "__dict__", {}).items())
        yield "its class", type(value)
