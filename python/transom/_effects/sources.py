"""Tells the user's code from libraries, and finds its syntax."""

from __future__ import annotations

import ast
import functools
import importlib.util
import linecache
import os
import sys
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Union

Definition = Union[ast.FunctionDef, ast.Lambda]

_STANDARD = os.path.dirname(os.__file__) + os.sep
_TRANSOM = os.path.dirname(os.path.dirname(__file__)) + os.sep
_INSTALLED = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")
_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Sources:
    """The user's code is all that is not installed, and the installed packages that `modules` are in."""

    def __init__(self, modules: list[str]) -> None:
        files = (_file_of(name.partition(".")[0]) for name in modules)
        self._own = tuple(file.removesuffix("__init__.py") for file in files if file.endswith(".py"))
        self._modules: dict[str, bool] = {}

    def has_file(self, file: str) -> bool:
        if file.startswith((_TRANSOM, "<frozen ")):
            return False
        if any(folder in file for folder in _INSTALLED):
            return file.startswith(self._own)
        return not file.startswith(_STANDARD)

    def has_module(self, name: str) -> bool:
        if name not in self._modules:
            file = _file_of(name)
            self._modules[name] = name == "__main__" or (file.endswith(".py") and self.has_file(file))
        return self._modules[name]

    def has_class(self, kind: type) -> bool:
        module = kind.__dict__.get("__module__")
        return isinstance(module, str) and self.has_module(module)

    def would_import(self, name: str) -> bool:
        """Whether importing a module that is not loaded yet would run the user's code."""
        spec = importlib.util.find_spec(name.partition(".")[0])
        return spec is not None and spec.origin not in ("built-in", "frozen") and self.has_file(spec.origin or "")

    @functools.cached_property
    def classes(self) -> list[type]:
        """All the user's classes."""
        found: list[type] = [object]
        for kind in found:
            found += type.__subclasses__(kind)
        return list({id(kind): kind for kind in found if self.has_class(kind)}.values())


def _file_of(module: str) -> str:
    return getattr(sys.modules.get(module), "__dict__", {}).get("__file__") or ""


def text_of(file: str) -> str:
    return "".join(linecache.getlines(file))


def definitions(code: CodeType) -> list[Definition]:
    """The syntax that `code` may come from. Lambdas on one line are told apart only by their names."""
    found = _index(text_of(code.co_filename)).get((code.co_name, code.co_firstlineno), [])
    own = code.co_varnames[: code.co_argcount]
    found = [node for node in found if tuple(each.arg for each in (*node.args.posonlyargs, *node.args.args)) == own]
    if len(found) < 2:
        return found
    names = {*code.co_names, *code.co_varnames, *code.co_freevars, *code.co_cellvars}
    return [node for node in found if names.issuperset(_names_in(node))] or found


def _names_in(node: Definition) -> Iterator[str]:
    return (each.id for each in in_scope(node) if isinstance(each, ast.Name))


@functools.lru_cache(maxsize=32)
def parse(text: str) -> ast.Module:
    with warnings.catch_warnings():  # They were shown when the file was loaded.
        warnings.simplefilter("ignore")
        return ast.parse(text)


@functools.lru_cache(maxsize=32)
def _index(text: str) -> dict[tuple[str, int], list[Definition]]:
    index: dict[tuple[str, int], list[Definition]] = {}
    for node in ast.walk(parse(text)):
        if isinstance(node, ast.Lambda):
            index.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            index.setdefault((node.name, first), []).append(node)
    return index


def in_scope(node: Definition) -> list[ast.AST]:
    """The nodes of a function's body, without the insides of the scopes in it."""
    nodes: list[ast.AST] = list(node.body) if isinstance(node.body, list) else [node.body]
    for each in nodes:
        if not isinstance(each, _SCOPES):
            nodes += ast.iter_child_nodes(each)
    return nodes


class Outline:
    """The names and yields of a function."""

    def __init__(self, node: Definition) -> None:
        nodes = in_scope(node)
        self.globals = {name for each in nodes if isinstance(each, ast.Global) for name in each.names}
        self.nonlocals = {name for each in nodes if isinstance(each, ast.Nonlocal) for name in each.names}
        self.yields = sum(isinstance(each, (ast.Yield, ast.YieldFrom)) for each in nodes)
        self.has_loop = any(isinstance(each, (ast.For, ast.While)) for each in nodes)
        late = [each for each in nodes if isinstance(each, _SCOPES)]
        # The names that an inner scope may read at any time.
        self.captured = {each.id for scope in late for each in ast.walk(scope) if isinstance(each, ast.Name)}
        stored = {each.id for each in nodes if isinstance(each, ast.Name) and not isinstance(each.ctx, ast.Load)}
        self.locals = stored - self.globals - self.nonlocals
