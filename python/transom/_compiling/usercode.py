"""Which files hold the user's code: those that are loaded, and those that may be loaded later."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from types import ModuleType

from transom import _loading
from transom._compiling.sources import source_of
from transom._compiling.survey import Survey, survey_of
from transom._loading.survey import is_users

_is_users = cache(is_users)


class UserCode:
    """`files` count as loaded, wherever they are."""

    def __init__(self, files: Iterable[str]) -> None:
        self.modules: list[ModuleType] = []
        self.surveys: dict[str, Survey] = {}
        self.unreadable: list[str] = []
        self.loaded = set(files)
        places = [target.rpartition(":")[0] for target in _loading.announced()]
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

    def _read(self, files: list[str]) -> None:
        for file in files:
            real = os.path.realpath(file)
            if real in self._seen and file not in self.loaded:
                continue
            self._seen.add(real)
            source = source_of(file)
            if source is None:
                self.unreadable += [file] if file in self.loaded else []
                continue
            self.surveys[file] = survey_of(source)
            for level, name in sorted(self.surveys[file].imports):
                files.extend(_files_of_import(file, level, name))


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
