"""Finds the syntax tree of a function, and proves that it is the code that runs."""

from __future__ import annotations
import __future__

import ast
import copy
import inspect
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple, Union

from transom._compiling.program import Refused
from transom._loading import shelf

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)

_BRANCHING = frozenset(
    kind
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST) and (kind._fields or issubclass(kind, (ast.stmt, ast.expr)))
)
_MEANINGFUL_FLAGS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR | inspect.CO_COROUTINE


class Definition(NamedTuple):
    tree: Function
    # The innermost class around it, which its private names are mangled with.
    class_name: str
    source: Source


class Source:
    """A parsed file."""

    def __init__(self, path: str, modified: float, text: bytes) -> None:
        self.path, self.modified = path, modified
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.tree = ast.parse(text, path)
        self._by_line: dict[int, list[Definition]] = {}
        # The nodes directly inside each node, but for operators and the like. Names and literals are not keys.
        self.children: dict[ast.AST, list[ast.AST]] = {}
        self._imports: list[ast.stmt] = []
        self._index(self.tree, "", at_top=True)

    def definition(self, code: CodeType) -> Definition | None:
        """The function that compiles to this very code."""
        for candidate in self._by_line.get(code.co_firstlineno, ()):
            if getattr(candidate.tree, "name", "<lambda>") != code.co_name:
                continue
            # A call on an imported name compiles differently if the import is out of sight, as in partial loading.
            for imports in (self._imports, []):
                if _essence(code) in map(_essence, _recompiled(candidate, code, imports)):
                    return candidate
        return None

    def inside(self, tree: ast.AST) -> list[ast.AST]:
        """The nodes at any depth."""
        found = list(self.children[tree])
        for each in found:
            found += self.children.get(each, ())
        return found

    def _index(self, parent: ast.AST, class_name: str, *, at_top: bool) -> None:
        children = self.children[parent] = _children(parent)
        for child in children:
            if isinstance(child, FUNCTIONS):
                first = min(each.lineno for each in [child, *getattr(child, "decorator_list", ())])
                self._by_line.setdefault(first, []).append(Definition(child, class_name, self))
                self._index(child, class_name, at_top=False)
            elif isinstance(child, ast.ClassDef):
                self._index(child, child.name, at_top=False)
            elif isinstance(child, (ast.Import, ast.ImportFrom)):
                self.children[child] = list(child.names)
                if at_top and getattr(child, "module", "") != "__future__":
                    self._imports.append(child)
            elif not isinstance(child, (ast.Name, ast.Constant)):
                self._index(child, class_name, at_top=at_top)


def source_of(path: str) -> Source | None:
    """None if the file cannot be read as Python."""
    try:
        return _parsed(path, shelf.modified(path), shelf.read(path))
    except (OSError, SyntaxError, ValueError):
        return None


def definition_of(code: CodeType) -> Definition:
    source = source_of(code.co_filename)
    if source is None:
        raise Refused(f"the source of {code.co_name} cannot be read")
    found = source.definition(code)
    if found is None:
        raise Refused(f"the source of {code.co_name} is not the code that was loaded")
    return found


def mangled(name: str, class_name: str) -> str:
    stem = class_name.lstrip("_")
    return f"_{stem}{name}" if stem and name.startswith("__") and not name.endswith("__") else name


@lru_cache(512)
def _parsed(path: str, modified: float, text: bytes) -> Source:
    return Source(path, modified, text)


def _children(parent: ast.AST) -> list[ast.AST]:
    """Much quicker than ast.iter_child_nodes."""
    children: list[Any] = []
    for value in vars(parent).values():
        if type(value) is list:
            children += [each for each in value if type(each) in _BRANCHING]
        elif type(value) in _BRANCHING:
            children.append(value)
    return children


def _recompiled(candidate: Definition, like: CodeType, imports: list[ast.stmt]) -> Iterator[CodeType]:
    """Compile the function alone, inside a class of the same name and with the same free variables."""
    bare = copy.copy(candidate.tree)
    bare.args = copy.copy(bare.args)
    bare.args.defaults, bare.args.kw_defaults = [], [None] * len(bare.args.kwonlyargs)
    inner: ast.stmt
    if isinstance(bare, ast.Lambda):
        inner = ast.copy_location(ast.Expr(bare), bare)
    else:
        bare.decorator_list, inner = [], bare
    is_method = bool(candidate.class_name)
    lines = [f"def _({', '.join(like.co_freevars)}):"]
    if not is_method and like.co_name.isidentifier() and like.co_name not in like.co_freevars:
        lines.append(f" global {like.co_name}")
    if is_method and candidate.class_name not in like.co_freevars:
        lines.append(f" global {candidate.class_name}")
    lines.append(f" class {candidate.class_name}: pass" if is_method else " pass")
    module: Any = ast.parse("\n".join(lines))
    around = module.body[0].body[-1] if is_method else module.body[0]
    around.body[-1] = inner
    module.body[:0] = imports
    flags = like.co_flags & __future__.annotations.compiler_flag
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compiled = compile(module, like.co_filename, "exec", flags, dont_inherit=True)
    except SyntaxError:
        return iter(())
    found = [compiled]
    for _ in range(3 if is_method else 2):
        found = [each for code in found for each in code.co_consts if isinstance(each, CodeType)]
    return iter(found)


def _essence(value: object) -> object:
    """What decides the meaning of code or of one of its constants. It tells 1 from 1.0, and 0.0 from -0.0."""
    if isinstance(value, CodeType):
        counts = (value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount)
        names = (value.co_name, value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars)
        # Before 3.11 the qualified name of a nested function or class is among the constants.
        constants = [each for each in value.co_consts if not (isinstance(each, str) and ".<locals>." in each)]
        nests = any(isinstance(each, CodeType) for each in value.co_consts)
        kept = _essence(tuple(constants) if nests else value.co_consts)
        return counts, names, value.co_flags & _MEANINGFUL_FLAGS, value.co_code, kept
    if isinstance(value, (tuple, frozenset)):
        return type(value)(map(_essence, value))
    return type(value), hex(value) if type(value) is int else repr(value)
