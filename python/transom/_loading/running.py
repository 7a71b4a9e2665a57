"""Runs one of the user's files, whole or in part, be it a target's or one that another imports."""

from __future__ import annotations

import ast
import importlib.machinery
import importlib.util
import logging
import os
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import CodeType, ModuleType

from transom._describing import summary
from transom._loading import shelf
from transom._loading.survey import Survey, is_protected, is_users

_log = logging.getLogger("transom")


class Runner:
    """As a finder, it takes over the user's modules, and leaves libraries to Python."""

    def __init__(self) -> None:
        self.mode, self.quiet = "auto", False
        # The top-level packages of targets. They are the user's wherever they are installed.
        self.packages: set[str] = set()
        self._met: set[str] = set()
        # The files whose imports are still to be shelved, each with its package.
        self.unfollowed: list[tuple[str, str]] = []

    def install(self) -> None:
        if self not in sys.meta_path:
            sys.meta_path.insert(sys.meta_path.index(importlib.machinery.PathFinder), self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        question = f"module {name} in {list(sys.path if path is None else path)}"
        file = shelf.recall(question)
        if file is None:
            spec = importlib.machinery.PathFinder.find_spec(name, path, target)
            if spec is None or type(spec.loader) is not importlib.machinery.SourceFileLoader:
                return spec
            origin = spec.loader.path
            if not is_users(origin) and name.partition(".")[0] not in self.packages:
                return spec
            shelf.read(origin)
            file = shelf.keep(question, lambda: os.fsencode(origin))
        return self.spec_of(name, os.fsdecode(file))

    def spec_of(self, name: str, file: str) -> importlib.machinery.ModuleSpec:
        """For a file of the user's."""
        loader = ShelvedLoader(name, file) if self.mode == "whole" else _HelperLoader(name, file, self)
        spec = importlib.util.spec_from_file_location(name, file, loader=loader)
        assert spec is not None
        if file not in self._met:
            self._met.add(file)
            self.unfollowed.append((file, spec.parent or ""))
        return spec

    def run_target(self, module: ModuleType, tree: ast.Module, place: str, wanted: set[str]) -> None:
        survey, path = Survey(tree), Path(str(module.__file__))
        reason = "that was asked for" if self.mode == "partial" else ""
        if self.mode == "auto":
            reason = survey.reason_to_slice(wanted)
        if not reason:
            blank = dict(vars(module))
            try:
                exec(compile(tree, str(path), "exec", dont_inherit=True), vars(module))
                return
            except ImportError as error:
                if self.mode == "whole":
                    raise
                reason = _undo(module, blank, error)
        from transom._loading.partial import Partial  # Most files do without it, and start sooner.

        skipped = Partial(module, path, self.warn).load(wanted)
        if wanted <= survey.all_definitions():
            self.tell(
                f"{place}: loaded only what {', '.join(sorted(wanted))} needs, because {reason}; skipped {skipped}"
            )

    def complete(self, module: ModuleType, wanted: set[str]) -> ModuleType:
        """Load the targets of a module that has been imported, perhaps in part."""
        if (partial := vars(module).get("__transom_partial__")) is not None:
            partial.load(wanted - vars(module).keys())
        return module

    def tell(self, note: str) -> None:
        if not self.quiet:
            _log.info("%s", note)

    def warn(self, note: str) -> None:
        if not self.quiet:
            _log.warning("%s", note)


class ShelvedLoader(importlib.machinery.SourceFileLoader):
    """Loads the source that is on the shelf."""

    def get_data(self, path: str) -> bytes:
        return shelf.read(path) if path == self.path else super().get_data(path)

    def get_code(self, fullname: str) -> CodeType | None:
        source = self.get_data(self.path)
        if self._may_cache(source):
            return super().get_code(fullname)
        return compile(source, self.path, "exec", dont_inherit=True)

    def _may_cache(self, source: bytes) -> bool:
        """Python's own check of cached byte code misses a change that keeps the file's size and second."""
        cached = importlib.util.cache_from_source(self.path)
        try:
            is_outdated = os.path.exists(cached) and os.stat(cached).st_mtime_ns <= os.stat(self.path).st_ctime_ns
            return not is_outdated and Path(self.path).read_bytes() == source
        except OSError:
            return False


class _HelperLoader(ShelvedLoader):
    """Loads a file that is imported, such as a package's __init__.py."""

    def __init__(self, name: str, path: str, runner: Runner) -> None:
        super().__init__(name, path)
        self._runner = runner

    def exec_module(self, module: ModuleType) -> None:
        reason = Survey(ast.parse(self.get_data(self.path), self.path)).job_at_top()
        if not reason:
            blank = dict(vars(module))
            try:
                return super().exec_module(module)
            except ImportError as error:
                if _importer_has_a_fallback(self._runner.packages):
                    raise
                reason = _undo(module, blank, error)
        from transom._loading.partial import Partial

        Partial(module, Path(self.path), self._runner.warn)
        return self._runner.tell(
            f"{os.path.relpath(self.path)}: loading only what is imported from it, because {reason}"
        )


def _undo(module: ModuleType, blank: dict[str, object], error: ImportError) -> str:
    """Forget what a module had defined when an import failed, and say why."""
    submodules = {
        name: value for name, value in vars(module).items() if sys.modules.get(f"{module.__name__}.{name}") is value
    }
    vars(module).clear()
    vars(module).update(blank | {name: value for name, value in submodules.items() if value is not None})
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals is vars(module)]
    return f"it failed at line {lines[0]} with {summary(error)}"


def _importer_has_a_fallback(packages: set[str]) -> bool:
    """Whether a statement of the user's that is running would catch the failure of the import."""
    for frame, line in traceback.walk_stack(None):
        file, package = frame.f_code.co_filename, str(frame.f_globals.get("__name__")).partition(".")[0]
        is_own = is_users(file) or (package in packages - {"transom"} and shelf.is_file(file))
        if is_own and is_protected(ast.parse(shelf.read(file)), line):
            return True
    return False
