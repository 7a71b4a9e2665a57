"""What a run would have to itself in a worker of its own. A shared worker puts one run's in place at a time."""

from __future__ import annotations

import functools
import importlib
import linecache
import logging
import os
import sys
import typing
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.machinery import EXTENSION_SUFFIXES
from types import ModuleType
from typing import Any, ClassVar

from transom._loading import modules, shelf, survey
from transom._worker import dynamic, equality, shapes, times, transformation

_CACHE = type(functools.lru_cache(len))


def _uncached(function: Any) -> Callable[[], Any]:
    return lambda: functools.lru_cache(function.cache_info().maxsize)(function.__wrapped__)


def _copied(value: Any) -> Callable[[], Any]:
    return typing.cast(Callable[[], Any], value.copy().copy)


def _fixed(value: Any) -> Callable[[], Any]:
    return lambda: value


def _variables() -> list[tuple[object, str, Callable[[], Any]]]:
    """Each that a world has its own value of, as its owner, its name and what makes its first value."""
    root = logging.getLogger()
    return [
        (sys, "path", _copied(sys.path)),
        (sys, "argv", _copied(sys.argv)),
        (sys, "stdout", _fixed(sys.stdout)),
        (sys, "stderr", _fixed(sys.stderr)),
        (linecache, "cache", dict),
        (warnings, "filters", _copied(warnings.filters)),
        (root, "handlers", _copied(root.handlers)),
        (root, "level", _fixed(root.level)),
        (root, "_cache", dict),
        (root.manager, "loggerDict", _copied(root.manager.loggerDict)),
        (root.manager, "disable", _fixed(root.manager.disable)),
        (modules, "_registry", modules._Registry),
        (shelf, "folder", str),
        (survey, "_job_names_of", _uncached(survey._job_names_of)),
        (times, "_warn_of_nanoseconds", _uncached(times._warn_of_nanoseconds)),
        (dynamic, "_key_cells", dict),
        (equality, "_by_description", dict),
        (equality, "_by_value", dict),
        (transformation, "_open", weakref.WeakValueDictionary),
        (transformation, "_holders", weakref.WeakSet),
        (transformation, "_recent", lambda: deque(maxlen=transformation._recent.maxlen)),
        (transformation, "_reopened", _uncached(transformation._reopened)),
    ]


class World:
    """The user's modules keep their own names, so pickles are those of a worker that is not shared."""

    _variables: ClassVar[list[tuple[object, str, Callable[[], Any]]]]
    # The modules that every worker has before it loads the user's.
    _builtin: ClassVar[frozenset[str]]

    @classmethod
    def found(cls) -> None:
        """Take the worker as it is now for the start of every world."""
        cls._variables = _variables()
        cls._builtin = frozenset(sys.modules)

    def __init__(self, folder: str) -> None:
        self._folder = folder
        # The values that are not in place: the world's own while it is away, and the worker's while it is present.
        self._values = [make() for _, _, make in self._variables]
        # The top-level names that are the world's own, its modules under them, and any shared ones that those hide.
        self._packages: set[str] = set()
        self._modules: dict[str, ModuleType] = {}
        self._hidden: dict[str, ModuleType] = {}
        self._names_at_entry: set[str] = set()
        importlib.invalidate_caches()

    def enter(self) -> None:
        self._exchange_variables()
        modules._registry.put_first = self._uncover
        modules._registry.runner.install()
        with suppress(OSError):  # It is gone, and a relative path will be reported.
            os.chdir(self._folder)
        self._hide(self._packages)
        sys.modules.update(self._modules)
        self._names_at_entry = set(sys.modules)

    def leave(self) -> None:
        added = sys.modules.keys() - self._names_at_entry
        self._packages.update(name for name in added if "." not in name and _is_private(name, added))
        own = [name for name in (*self._modules, *added) if _top(name) in self._packages]
        self._modules = {name: sys.modules.pop(name) for name in own if name in sys.modules}
        sys.modules.update(self._hidden)
        self._hidden = {}
        with suppress(OSError):
            self._folder = os.getcwd()
        with suppress(ValueError):  # The user's code has taken it out.
            sys.meta_path.remove(modules._registry.runner)
        self._exchange_variables()

    def _exchange_variables(self) -> None:
        filters = warnings.filters
        for place, (owner, name, _) in enumerate(self._variables):
            value = getattr(owner, name)
            setattr(owner, name, self._values[place])
            self._values[place] = value
        if warnings.filters != filters:
            vars(warnings)["_filters_mutated"]()

    def _hide(self, packages: set[str]) -> None:
        if any(package in sys.modules for package in packages):
            for name in [name for name in list(sys.modules) if _top(name) in packages]:
                self._hidden[name] = sys.modules.pop(name)
                self._names_at_entry.discard(name)

    def _uncover(self, folder: str) -> None:
        """Let a folder's modules be found, though another run has imported libraries of the same names."""
        shared = {name for name in self._names_at_entry - self._builtin - self._modules.keys() if "." not in name}
        covered = {name for name in shared if _has_another(folder, name)}
        self._packages |= covered
        self._hide(covered)


def forget_cached() -> None:
    """These caches would keep a departed world's classes and modules."""
    shapes._maker.cache_clear()
    for name, module in list(sys.modules.items()):
        if name.startswith(("transom._compiling.", "transom._effects.")):
            for value in list(vars(module).values()):
                if type(value) is _CACHE:
                    value.cache_clear()
    for clear in getattr(typing, "_cleanups", ()):
        clear()


def _top(name: str) -> str:
    return name.partition(".")[0]


def _has_another(folder: str, name: str) -> bool:
    files = (os.path.join(folder, name + ".py"), os.path.join(folder, name, "__init__.py"))
    return any(shelf.is_file(file) and file not in _places(name) for file in files)


def _places(name: str) -> list[str]:
    """A module's file, or the folders of a namespace."""
    attributes = getattr(sys.modules.get(name), "__dict__", {})
    file = attributes.get("__file__")
    return [file] if isinstance(file, str) else [os.path.join(path, "") for path in attributes.get("__path__", ())]


def _is_private(package: str, added: Iterable[str]) -> bool:
    """Whether it is the user's. One with compiled parts is shared all the same, since it may not load twice."""
    is_target = package in map(_top, modules.loaded_modules())
    if not is_target and all(map(survey.is_library, _places(package))):
        return False
    files = (file for name in added if _top(name) == package for file in _places(name))
    return not any(file.endswith(tuple(EXTENSION_SUFFIXES)) for file in files)
