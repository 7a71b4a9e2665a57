"""Shelves the modules that functions import only when they are called, since those may have changed by then."""

from __future__ import annotations

import ast
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path

from transom._loading import shelf
from transom._loading.running import Runner, ShelvedLoader


def shelve_imports(runner: Runner) -> None:
    """Follow the imports of each file that the runner has met since the last call."""
    while shelf.folder and runner.unfollowed:
        file, package = runner.unfollowed.pop()
        if _is_vendored(file, package):
            continue
        with suppress(Exception):  # If it matters, the import itself reports it.
            for name in _imports(ast.parse(shelf.read(file), file), package):
                _find(runner, name)


def _is_vendored(file: str, package: str) -> bool:
    """Whether it is in a package that pip has put in a folder of the user's. Such a one may be huge."""
    root = Path(file).parent.joinpath(*[os.pardir] * len(package.split(".")))
    return bool(package) and any(root.glob("*.dist-info"))


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _find(runner: Runner, name: str) -> ModuleSpec | None:
    """Find a module and its packages, and run none of them."""
    if name in sys.modules:
        spec: ModuleSpec | None = getattr(sys.modules[name], "__spec__", None)
        return spec
    package = name.rpartition(".")[0]
    if not package:
        return runner.find_spec(name)
    parent = _find(runner, package)
    if parent is None or not parent.submodule_search_locations:
        return None
    is_users = parent.origin is None or isinstance(parent.loader, ShelvedLoader)
    return runner.find_spec(name, parent.submodule_search_locations) if is_users else None
