"""A module of which only the parts that are asked for have run."""

from __future__ import annotations
import __future__

import ast
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from transom import _settings, _standin
from transom._describing import summary
from transom._loading import shelf
from transom._loading.detours import Detour, Scratch
from transom._loading.names import Definition, binds
from transom._loading.slicing import Slice
from transom._loading.survey import Survey, flatten

_MOST_WARNINGS = 10


class Partial:
    """Gives a module a `__getattr__` that runs the statements which a name needs, each of them once."""

    def __init__(self, module: ModuleType, path: Path, warn: Callable[[str], None]) -> None:
        self._module, self._path, self._source = module, path, shelf.read(path)
        self._names = self._survey().top_level_names()
        self._has_run: set[str] = set()
        # The variables of the detours that have run. A later name may need one, with the changes made to it since.
        self._aside: dict[str, dict[str, Any]] = {}
        self._looking_for: set[str] = set()
        self._warn = warn
        self._doubted: set[int] = set()
        vars(module).update(__getattr__=self._attribute, __transom_partial__=self)

    def load(self, wanted: set[str]) -> str:
        """Run what the names need, and return the lines that they do not."""
        part, scratch, taken = Slice(self._survey(), wanted), Scratch(vars(self._module)), []
        for step in part.cut():
            if not isinstance(step, Detour):
                self._run(step)
                scratch.follow(step)
            elif self._take(step, scratch):
                taken.append(step)
            else:
                scratch.skip(step)
        return part.skipped(taken)

    def _take(self, detour: Detour, scratch: Scratch) -> bool:
        """Run it, or else warn of it."""
        fingerprint, fate = _fingerprint(detour.runnable) if detour.runnable else "", "was skipped"
        if detour.changes_data and fingerprint in self._has_run:
            return True
        try:
            variables = self._aside.get(fingerprint)
            if variables is None and detour.runnable:
                variables = scratch.run(detour, self._compile(detour.runnable))
            if variables is not None:
                self._aside[fingerprint] = variables
                scratch.keep(variables)
                return True
        except Exception as error:
            fate = f"failed with {summary(error)}"
        for line in detour.lines:
            if line not in self._doubted and len(self._doubted) < _MOST_WARNINGS:
                self._doubted.add(line)
                self._warn(
                    f"{os.path.relpath(self._path)}: line {line} {fate}, and may change data that your function "
                    f"uses; if it does, make the change where the data is defined, or run the whole file, "
                    f"its job included, with {_settings.LOAD_WHOLE}"
                )
        return False

    def _compile(self, statement: ast.stmt) -> CodeType:
        # Annotations stay text, since what only they name may have been left out.
        flags = __future__.annotations.compiler_flag
        code: CodeType = compile(ast.Module([statement], []), str(self._path), "exec", flags, dont_inherit=True)
        return code

    def _survey(self) -> Survey:
        return Survey(ast.parse(self._source, str(self._path)))

    def _run(self, statement: ast.stmt) -> None:
        fingerprint = _fingerprint(statement)
        if fingerprint in self._has_run:
            return
        code = self._compile(statement)
        self._has_run.add(fingerprint)
        if fingerprint in self._aside:
            vars(self._module).update(self._aside[fingerprint])
            return
        try:
            with _standin.lenient():
                exec(code, vars(self._module))
        except BaseException:
            self._has_run.remove(fingerprint)
            raise

    def _attribute(self, name: str) -> Any:
        if name == "__all__":
            return self._exports()
        may_be_starred = "*" in self._names and not name.startswith("_")
        if (name in self._names or may_be_starred) and name not in self._looking_for:
            self._looking_for.add(name)  # `from . import name` asks for it again.
            try:
                self.load({name})
            finally:
                self._looking_for.remove(name)
        if name not in vars(self._module):
            raise AttributeError(f"module {self._module.__name__!r} has no attribute {name!r}")
        return vars(self._module)[name]

    def _exports(self) -> list[str]:
        """What a star import gets: all that loads without the job, and without a package that is not installed."""
        survey = self._survey()
        naming = (*Definition, ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign)
        names = {name for node in flatten(survey.tree.body) if isinstance(node, naming) for name in binds(node)}
        for name in sorted(names - survey.job_names() - vars(self._module).keys() - {"*"}):
            with suppress(Exception):
                self.load({name})
        loaded = vars(self._module)
        listed = loaded.get("__all__", [name for name in loaded if not name.startswith("_")])
        exports = loaded["__all__"] = [name for name in listed if name in loaded]
        return exports


def _fingerprint(statement: ast.stmt) -> str:
    return ast.dump(statement, include_attributes=True)
