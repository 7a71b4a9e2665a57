"""Finds a target's file, and runs the whole of it or the part that is needed."""

from __future__ import annotations

import ast
import importlib
import importlib.util
import inspect
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from transom import _pyflink, _settings, _standin
from transom._describing import message, summary
from transom._loading import shelf
from transom._loading.ahead import shelve_imports
from transom._loading.running import Runner


class LoadError(Exception):
    """The text is the whole message. The cause, if any, has the user's traceback."""


class _Registry:
    def __init__(self) -> None:
        self.runner, self.began = Runner(), time.time()
        self.targets: list[str] = []
        self.modules: dict[Path, ModuleType] = {}
        # Hears of each folder that goes to the front of the import path.
        self.put_first: Callable[[str], None] = lambda _: None


_registry = _Registry()


def prepare(
    targets: Iterable[str], mode: str = "auto", import_path: Iterable[str] = (), *, quiet: bool = False
) -> None:
    """Announce all that will be loaded, so that each file runs once."""
    _pyflink.install()
    _registry.targets = list(targets)
    runner = _registry.runner
    runner.mode, runner.quiet = mode, quiet
    places = (target.rpartition(":")[0] for target in _registry.targets)
    runner.packages = {place.partition(".")[0] for place in places if not _is_file(place)}
    runner.install()
    for folder in reversed(list(import_path)):
        _put_first(folder)


def _put_first(folder: str) -> None:
    if folder not in sys.path:
        sys.path.insert(0, folder)
        _registry.put_first(folder)


def load(target: str) -> Any:
    """Return what "file.py:name" or "package.module:name" names."""
    place, _, name = target.rpartition(":")
    if not place or not name:
        raise LoadError(f"{target!r} does not name a function; write file.py:Class or package.module:Class")
    with _standin.lenient():
        path = _locate(place)
        if path is not None and path not in _registry.modules:
            _registry.modules[path] = _run(path, place, _wanted_from(path) | {name.partition(".")[0]})
        module = importlib.import_module(place) if path is None else _registry.modules[path]
    shelve_imports(_registry.runner)
    found: Any = module
    for part in name.split("."):
        if not hasattr(found, part):
            raise LoadError(f"{place} has no {name!r}; {_offer(module, path)}")
        found = getattr(found, part)
    return found


def loaded_modules() -> list[str]:
    """The names of the modules that targets came from."""
    return [module.__name__ for module in _registry.modules.values()]


def announced() -> list[str]:
    """The targets of the whole job, each as often as a function has it."""
    return _registry.targets


def began() -> float:
    """A time before any of the user's files was read."""
    return _registry.began


def peek(target: str) -> object:
    """What a target names, or None if it has not been loaded. No code runs."""
    place, _, name = target.rpartition(":")
    found: object = sys.modules.get(place)
    if _is_file(place):
        found = _registry.modules.get(shelf.resolve(Path(place).expanduser()))
    for part in name.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return found


def _is_file(place: str) -> bool:
    return place.lower().endswith(".py") or "/" in place


def _locate(place: str) -> Path | None:
    """The source file, or None for a module that is best simply imported."""
    if _is_file(place):
        path = Path(place).expanduser().absolute()
        if not shelf.is_file(shelf.resolve(path)):
            raise LoadError(f"there is no file {place} (looked for {path})")
        return shelf.resolve(path)
    if "" not in sys.path and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        spec = importlib.util.find_spec(place)
    except BaseException as error:
        raise LoadError(f"cannot import {place}: {message(error)}") from error
    if spec is None:
        raise LoadError(f"there is no module {place}; for a file, write its name with .py")
    return shelf.resolve(Path(spec.origin)) if spec.origin and spec.origin.endswith(".py") else None


def _wanted_from(path: Path) -> set[str]:
    wanted = set()
    for target in _registry.targets:
        place, _, name = target.rpartition(":")
        try:
            if _locate(place) == path:
                wanted.add(name.partition(".")[0])
        except LoadError:  # It is reported when its own turn comes.
            continue
    return wanted


def _run(path: Path, place: str, wanted: set[str]) -> ModuleType:
    try:
        tree = ast.parse(shelf.read(path), str(path))
        name = _module_name(path, tree) if _is_file(place) else place
        return _execute(tree, name, path, place, wanted)
    except SyntaxError as error:
        where = place if error.filename in (None, str(path)) else error.filename
        raise LoadError(
            f"{where}, line {error.lineno}: syntax error: {error.msg}\n    {(error.text or '').strip()}"
        ) from None
    except ModuleNotFoundError as error:
        advice = f"install it for {sys.executable}, or add it with {_settings.REQUIREMENT}"
        raise LoadError(f"{place} needs the module {error.name}, which is not installed; {advice}") from error
    except BaseException as error:
        raise LoadError(f"{place} failed while it was loaded: {summary(error)}") from error


def _module_name(path: Path, tree: ast.Module) -> str:
    """Put the file's folder and its package's root on the import path, as running it would."""
    depth = max((node.level for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)), default=0)
    parts, root = [] if path.stem == "__init__" else [path.stem.replace(".", "_")], path.parent
    while (depth > 0 or shelf.is_file(root / "__init__.py")) and root.name and "." not in root.name:
        parts, root, depth = [root.name, *parts], root.parent, depth - 1
    _put_first(str(root))
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    name = ".".join(parts)
    while name in sys.modules and shelf.resolve(Path(getattr(sys.modules[name], "__file__", None) or "")) != path:
        name += "_"
    return name


def _execute(tree: ast.Module, name: str, path: Path, place: str, wanted: set[str]) -> ModuleType:
    package, _, last = name.rpartition(".")
    parent = importlib.import_module(package) if package else None
    if name in sys.modules:  # Its package has imported it, or another of the user's files.
        return _registry.runner.complete(sys.modules[name], wanted)
    spec = _registry.runner.spec_of(name, str(path))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.argv[:] = [str(path)]
    try:
        _registry.runner.run_target(module, tree, place, wanted)
    except BaseException:
        del sys.modules[name]
        raise
    if parent is not None:
        setattr(parent, last, module)
    return module


def _offer(module: ModuleType, path: Path | None) -> str:
    if path is None:
        classes = [name for name, value in vars(module).items() if inspect.isclass(value)]
        functions = []
    else:
        tree = ast.parse(shelf.read(path))
        classes = [node.name for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
        functions = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
    offer = f"its classes are {', '.join(classes)}" if classes else "it has no classes"
    return f"{offer}, and its functions are {', '.join(functions)}" if functions else offer
