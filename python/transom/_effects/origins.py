"""Finds the values that are drawn when a file is loaded, such as a run's id. Each worker has its own."""

from __future__ import annotations

import ast
import functools
import importlib.util
import sys
import types
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from transom._effects import catalog
from transom._effects.findings import Findings, Level
from transom._effects.heap import library_name
from transom._effects.sources import Sources, parse, text_of

Globals = Mapping[str, Any]

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


class Origins:
    """It goes by spelling, through assignments, imports and the functions that they call."""

    def __init__(self, sources: Sources, findings: Findings) -> None:
        self._sources, self._findings = sources, findings
        self._seen: set[tuple[int, str, bool]] = set()

    def note_global(self, names: Globals, name: str) -> None:
        self._note(name, self._of_name(names, name, enters=False))

    def note_attribute(self, holder: object, name: str) -> None:
        if isinstance(holder, types.ModuleType):
            self.note_global(vars(holder), name)
            return
        for base in filter(self._sources.has_class, (holder if isinstance(holder, type) else type(holder)).__mro__):
            self.note_global(_globals_of(base.__module__), f"{base.__name__}.{name}")

    def note_defaults(self, names: Globals, parameters: ast.arguments) -> None:
        for default in filter(None, (*parameters.defaults, *parameters.kw_defaults)):
            self._note("a default", self._of_code(names, default))

    def _note(self, name: str, makers: Iterable[str]) -> None:
        for maker in makers:
            self._findings.note(Level.SHOWS, f"it reads {name}, which {maker} makes anew in each worker")

    def _of_name(self, names: Globals, name: str, *, enters: bool) -> Iterator[str]:
        """What draws its value. `enters` says that a function or class of that name may have been called."""
        key, file = (id(names), name, enters), names.get("__file__") or ""
        if key in self._seen or not file.endswith(".py") or not self._sources.has_file(file):
            return
        self._seen.add(key)
        for node in _bindings(text_of(file)).get(name, ()):
            if isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    if (alias.asname or alias.name) == name:
                        yield from self._of_name(_imported(names, node), alias.name, enters=enters)
            elif enters or not isinstance(node, _DEFINITIONS):
                yield from self._of_code(names, node)
        for node in _bindings(text_of(file)).get("*", ()):
            yield from self._of_name(_imported(names, node), name, enters=enters)

    def _of_code(self, names: Globals, node: ast.AST) -> Iterator[str]:
        for each in ast.walk(node):
            if isinstance(each, ast.Call):
                yield from filter(catalog.differs_by_process, [_callee(names, each)])
            elif isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load):
                yield from self._of_name(names, each.id, enters=True)
            elif isinstance(each, ast.Attribute) and isinstance(each.value, ast.Name):
                holder = names.get(each.value.id)
                if type(holder) is types.ModuleType:
                    yield from self._of_name(vars(holder), each.attr, enters=True)


def _globals_of(module: str) -> Globals:
    return getattr(sys.modules.get(module), "__dict__", {})


def _imported(names: Globals, node: Any) -> Globals:
    package = names.get("__package__")
    if node.level and not package:
        return {}
    return _globals_of(importlib.util.resolve_name("." * node.level + (node.module or ""), package))


def _callee(names: Globals, call: ast.Call) -> str:
    first, *rest = ast.unparse(call.func).split(".")
    found = names.get(first)
    return ".".join([found.__name__ if isinstance(found, types.ModuleType) else library_name(found), *rest])


@functools.lru_cache(maxsize=32)
def _bindings(text: str) -> dict[str, list[ast.AST]]:
    """The statements that bind each name when a file is loaded. A class's attribute is `Class.name`."""
    found: dict[str, list[ast.AST]] = defaultdict(list)
    queue: list[tuple[str, ast.AST]] = [("", parse(text))]
    for prefix, node in queue:
        if isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
            for each in ast.walk(node):
                if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store):
                    found[prefix + each.id].append(node)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                found[alias.asname or alias.name].append(node)
        elif isinstance(node, ast.FunctionDef):
            found[prefix + node.name].append(node)
        elif isinstance(node, ast.ClassDef):
            found[prefix + node.name].append(node)
            queue += [(f"{node.name}.", each) for each in node.body]
        elif isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            queue += [(prefix, each) for each in node.orelse]
        elif not isinstance(node, (ast.expr, ast.AsyncFunctionDef)):
            queue += [(prefix, each) for each in ast.iter_child_nodes(node)]
    return found
