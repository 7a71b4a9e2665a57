"""What a file would do if it were imported, found out without running it."""

from __future__ import annotations

import ast
import importlib.machinery
import importlib.util
import os
import site
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from transom._loading import shelf
from transom._loading.names import Definition, binds, blocks, bound_by, executed, header, reads, root_of

_ENVIRONMENTS = frozenset(
    (
        "StreamExecutionEnvironment",
        "ExecutionEnvironment",
        "StreamTableEnvironment",
        "BatchTableEnvironment",
        "TableEnvironment",
    )
)


_LIBRARIES = tuple(
    folder + os.sep for folder in (os.path.dirname(site.__file__), os.path.dirname(os.path.dirname(__file__)))
)


def is_users(file: str) -> bool:
    """Whether a source file is neither Python's, nor Transom's, nor an installed package's."""
    return not is_library(file) and file.endswith(".py") and shelf.is_file(file)


def is_library(path: str) -> bool:
    return path.startswith(_LIBRARIES) or not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))


def is_protected(tree: ast.Module, line: int) -> bool:
    """Whether the line is in the body of a statement that may go on after a failure, as any with statement may."""
    return any(
        part.lineno <= line <= (part.end_lineno or 0)
        for node in ast.walk(tree)
        if isinstance(node, ast.With) or any(map(_recovers, getattr(node, "handlers", ())))
        for part in getattr(node, "body", ())
    )


def is_main_guard(statement: ast.AST) -> bool:
    return isinstance(statement, ast.If) and ast.unparse(statement.test) in (
        "__name__ == '__main__'",
        "'__main__' == __name__",
    )


def flatten(statements: Iterable[ast.stmt], *, guarded: bool = False) -> Iterator[ast.stmt]:
    """Every statement at the module's level, those under the main guard only if `guarded`."""
    for statement in statements:
        yield statement
        for owner, field in blocks(statement):
            if guarded or field != "body" or not is_main_guard(statement):
                yield from flatten(getattr(owner, field), guarded=guarded)


def is_installed(module: str, members: Iterable[str] = ()) -> bool:
    """Whether `from module import members` would find its files. It imports nothing."""
    if module.partition(".")[0] == "pyflink" or module in sys.modules:
        return True
    spec = _find(module)
    if spec is not None and spec.origin is None and spec.submodule_search_locations:  # a namespace, such as google
        places = list(spec.submodule_search_locations)
        return all(member == "*" or any(_holds(place, member) for place in places) for member in members)
    return spec is not None


def _find(module: str) -> importlib.machinery.ModuleSpec | None:
    first, *rest = module.split(".")
    spec = importlib.util.find_spec(first) if first not in sys.modules else sys.modules[first].__spec__
    for part in rest:
        if spec is None or spec.submodule_search_locations is None:
            break
        spec = importlib.machinery.PathFinder.find_spec(part, list(spec.submodule_search_locations))
    return spec


@cache
def _job_names_of(module: str) -> set[str]:
    """Those that another of the user's modules has to offer. Its own imports are not followed."""
    spec = _find(module)
    if spec is None or not is_users(spec.origin or ""):
        return set()
    source = shelf.read(str(spec.origin))
    if b"Environment" not in source:
        return set()
    return Survey(ast.parse(source, str(spec.origin)), follow_imports=False).job_names()


def _holds(folder: str, member: str) -> bool:
    return Path(folder, member).exists() or any(Path(folder).glob(f"{member}.*"))


def lacks(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
    """The module of one imported name if that is not installed, else nothing."""
    if isinstance(statement, ast.Import):
        return "" if is_installed(alias.name) else alias.name
    return "" if statement.level or is_installed(statement.module or "", [alias.name]) else statement.module or ""


class Survey:
    def __init__(self, tree: ast.Module, *, follow_imports: bool = True) -> None:
        self.tree = tree
        self.definitions = {
            node.name: node for node in flatten(tree.body, guarded=True) if isinstance(node, Definition)
        }
        imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
        self._job_names = set(_ENVIRONMENTS)
        self._job_names |= {
            alias.asname for node in imports for alias in node.names if alias.asname and alias.name in _ENVIRONMENTS
        }
        for node in imports:
            if follow_imports and node.module and not node.level and not node.module.startswith("pyflink"):
                self._job_names |= {bound_by(alias) for alias in node.names if alias.name in _job_names_of(node.module)}
        # A function that builds an environment, by whatever detour, counts as one.
        while found := {
            name
            for name, node in self.definitions.items()
            if name not in self._job_names and any(map(self._starts_job, ast.walk(node)))
        }:
            self._job_names |= found

    def runs_job(self, node: ast.AST) -> bool:
        return any(map(self._starts_job, executed(node)))

    def _starts_job(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.Call):
            return False
        attributes = {part.attr for part in ast.walk(node.func) if isinstance(part, ast.Attribute)}
        return root_of(node) in self._job_names or bool(attributes & {*_ENVIRONMENTS, "get_execution_environment"})

    def job_variables(self, statements: Iterable[ast.stmt]) -> set[str]:
        """The names that hold the environment, or something made from it."""
        names: set[str] = set()
        for statement in flatten(statements):
            if isinstance(statement, (ast.Assign, ast.AnnAssign)) and (
                self.runs_job(statement) or reads(statement) & names
            ):
                names |= binds(statement)
        return names

    def job_names(self) -> set[str]:
        """The job's variables, and the functions that build an environment."""
        return self._job_names | self.job_variables(self.tree.body)

    def top_level_names(self) -> set[str]:
        return {name for statement in flatten(self.tree.body) for part in header(statement) for name in binds(part)}

    def all_definitions(self) -> set[str]:
        return {
            name
            for node in ast.walk(self.tree)
            if isinstance(node, ast.stmt)
            for part in header(node)
            for name in binds(part)
        }

    def job_at_top(self) -> str:
        """Where importing the file would start a job, or nothing."""
        for statement in flatten(self.tree.body):
            if any(map(self.runs_job, header(statement))):
                return f"line {statement.lineno} builds a Flink environment"
        return ""

    def reason_to_slice(self, wanted: set[str]) -> str:
        """Why the file cannot simply be imported, or nothing."""
        if reason := self.job_at_top():
            return reason
        for statement in self._unprotected(self.tree.body):
            if isinstance(statement, (ast.Import, ast.ImportFrom)):
                for alias in statement.names:
                    if module := lacks(statement, alias):
                        return f"line {statement.lineno} imports {module}, which is not installed"
        nested = sorted((wanted - self.top_level_names()) & self.all_definitions())
        return f"{nested[0]} is not defined at the top of the file" if nested else ""

    def _unprotected(self, statements: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
        """The statements that always run, and whose failure nothing catches."""
        for statement in statements:
            yield statement
            if isinstance(statement, ast.With) or (
                isinstance(statement, ast.Try) and not any(map(_recovers, statement.handlers))
            ):
                yield from self._unprotected(statement.body)


def _recovers(handler: ast.ExceptHandler) -> bool:
    last = handler.body[-1]
    return not isinstance(last, ast.Raise) and not ast.unparse(last).startswith(("sys.exit(", "exit(", "quit("))
