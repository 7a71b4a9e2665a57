"""Which files hold the user's code: those that are loaded, and those that may be loaded later."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from types import FunctionType, ModuleType

from transom import _loading
from transom._compiling.sources import Source, source_of
from transom._compiling.survey import Survey, survey_of
from transom._loading.survey import is_users

# A file's time, in seconds, can lag behind the clock.
_CLOCK_SLACK = 0.05

_is_users = cache(is_users)


class UserCode:
    """`files` count as loaded, wherever they are."""

    def __init__(self, files: Iterable[str]) -> None:
        self.modules: list[ModuleType] = []
        self.surveys: dict[str, Survey] = {}
        # The loaded files that are gone, or have changed since.
        self.unreadable: list[str] = []
        self.loaded = set(files)
        places = sorted({target.rpartition(":")[0] for target in _loading.announced()})
        packages = {name.partition(".")[0] for name in _loading.loaded_modules()} - {"transom"}
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if type(module) is ModuleType else None
            if not isinstance(file, str) or not file.endswith(".py"):
                continue
            if file in self.loaded or name.partition(".")[0] in packages or (_is_users(file) and name != "__main__"):
                self.modules.append(module)
                self.loaded.add(file)
        self._seen: set[str] = set()
        announced = [path for place in places for path in _files_of_place(place)]
        self._read([*sorted(self.loaded), *announced])
        for module in self.modules:
            source = source_of(str(module.__file__))
            if source is not None and source.modified > _loading.began() - _CLOCK_SLACK and _is_stale(module, source):
                self.unreadable.append(source.path)

    def defines(self, cls: type) -> bool:
        return any(cls.__module__ == module.__name__ for module in self.modules)

    def _read(self, files: list[str]) -> None:
        for file in files:
            real = os.path.realpath(file)
            if file in self.surveys or (real in self._seen and file not in self.loaded):
                continue
            self._seen.add(real)
            source = source_of(file)
            if source is None:
                self.unreadable += [file] if file in self.loaded else []
                continue
            self.surveys[file] = survey_of(source)
            for level, name in sorted(self.surveys[file].imports):
                files.extend(_files_of_import(file, level, name))


def user_code(files: Iterable[str]) -> UserCode:
    """The same for each of a job's functions, until another module is loaded."""
    return _user_code(frozenset(files), tuple(map(id, list(sys.modules.values()))), tuple(_loading.announced()))


@lru_cache(8)
def _user_code(files: frozenset[str], _modules: tuple[int, ...], _targets: tuple[str, ...]) -> UserCode:
    return UserCode(files)


@lru_cache(512)
def _is_stale(module: ModuleType, source: Source) -> bool:
    """Whether a function or a method of the module is no longer in its file."""
    values = list(vars(module).values())
    values += [member for each in values if issubclass(type(each), type) for member in vars(each).values()]
    codes = (each.__code__ for each in values if type(each) is FunctionType)
    return any(code.co_filename == source.path and source.definition(code) is None for code in codes)


def _files_of_place(place: str) -> Iterable[str]:
    if place.lower().endswith(".py") or "/" in place:
        return [os.path.expanduser(place)]
    return _files_under([*sys.path, ""], place)


def _files_of_import(importer: str, level: int, name: str) -> Iterable[str]:
    if level:
        return _files_under([os.path.normpath(os.path.join(importer, *[os.pardir] * level))], name)
    top = sys.modules.get(name.partition(".")[0])
    if top is not None and not _is_users(str(vars(top).get("__file__") or os.__file__)):
        return ()
    return filter(_is_users, _files_under([os.path.dirname(importer), *sys.path], name))


def _files_under(roots: Iterable[str], name: str) -> Iterator[str]:
    """The files of a dotted name, and of the packages on the way to it."""
    for folder in roots:
        for part in name.split("."):
            folder = os.path.join(folder, part)
            yield from filter(os.path.isfile, (folder + ".py", os.path.join(folder, "__init__.py")))
            if not os.path.isdir(folder):
                break
