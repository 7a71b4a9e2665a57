"""Runs generated programs in CPython alone, and prints their translations and every call. Usage: FOLDER SEED PROGRAMS.

The output is pieces, each a letter, a length of four bytes and that many bytes: T is a program's text, P a function's
translation, E the name of an entry that is called, A an argument before the call, B one after it, R the result, and
X ends a call that raised. The values are pickles.
"""

from __future__ import annotations

import gc
import importlib
import io
import json
import os
import pickle
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from random import Random
from types import ModuleType
from typing import Any

import inputs
from generate import write

from transom import Row, _pyflink
from transom._compiling import translate
from transom._worker.shapes import named_tuple

_PER_FILE, _ROWS = 50, 6
_RAISED = object()
_ROW_METHODS = ["map", "flat_map", "filter"]
_ENTRIES = {"create": "create_accumulator", "retract": "retract", "merge": "merge"}

_out = sys.stdout.buffer


def put(letter: bytes, content: bytes) -> None:
    _out.write(letter + len(content).to_bytes(4, "little") + content)


def put_value(letter: bytes, value: Any) -> None:
    file = io.BytesIO()
    pickler = pickle.Pickler(file, 5)
    pickler.fast = True  # A list that a value holds twice is written twice.
    pickler.dump(value)
    put(letter, file.getvalue())


class Function:
    def __init__(self, module: ModuleType, step: dict[str, Any], columns: int) -> None:
        found, self.role = vars(module)[step["name"]], step["role"]
        owner = found() if isinstance(found, type) else found
        if hasattr(owner, "open"):
            owner.open(None)
        self.entries: dict[str, Callable[..., Any]] = {"call": owner}
        counts = {"call": 2 if self.role == "reduce" else 1}
        if self.role in ("add", "accumulate"):
            names = {**_ENTRIES, "call": self.role, "result": "get_result" if self.role == "add" else "get_value"}
            self.entries = {entry: method(owner, name) for entry, name in names.items()}
            counts = {"call": 1 + columns, "retract": 1 + columns}
        elif owner is not found:
            self.entries["call"] = next(method(owner, name) for name in _ROW_METHODS if hasattr(owner, name))
        translation = translate(self.entries, owner=owner, arguments=counts)
        self.compiled = translation.program["entries"]
        # The generator does not follow which of its helpers store, so it cannot foresee this refusal.
        is_excused = (
            "call" in translation.refusals and "keyword argument changes" in translation.refusals["call"].reason
        )
        assert ("call" in self.compiled) != step["outside"] or is_excused, (step, translation.refusals)
        assert not any("translating it failed" in each.reason for each in translation.refusals.values()), step
        put(b"P", json.dumps(translation.program).encode())

    def call(self, entry: str, *args: Any) -> Any:
        try:
            if entry not in self.compiled:
                return self._run(entry, args)
            return self._recorded(entry, args)
        except Exception:
            return _RAISED

    def _run(self, entry: str, args: tuple[Any, ...]) -> Any:
        result = self.entries[entry](*args)
        return list(result) if hasattr(result, "__next__") else result

    def _recorded(self, entry: str, args: tuple[Any, ...]) -> Any:
        put(b"E", entry.encode())
        for arg in args:
            put_value(b"A", arg)
        try:
            result = self._run(entry, args)
        except Exception:
            put(b"X", b"")
            raise
        for arg in args:
            put_value(b"B", arg)
        put_value(b"R", result)
        return result


def method(owner: object, name: str) -> Any:
    return vars(next(each for each in type(owner).__mro__ if name in vars(each)))[name].__get__(owner)


def shaped(row: dict[str, Any], shape: str, module: ModuleType) -> Any:
    if shape == "tuple":
        return named_tuple(tuple(row))(row.values())
    return {"row": Row, "dict": dict, "Reading": module.Reading}[shape](**row)


def fold(function: Function, rows: list[tuple[Any, ...]]) -> None:
    """Fold each half of the rows, then take one back and merge the halves."""
    is_table, halves = function.role == "accumulate", []

    def apply(entry: str, acc: Any, row: tuple[Any, ...]) -> Any:
        result = function.call(entry, acc, *row) if is_table else function.call(entry, *row, acc)
        return acc if is_table or result is _RAISED else result

    for half in (rows[::2], rows[1::2]):
        acc = function.call("create")
        for row in half:
            acc = apply("call", acc, row)
        halves.append(apply("retract", acc, half[0]) if half else acc)
        function.call("result", halves[-1])
    function.call("merge", halves[0], halves[1:] if is_table else halves[1])


def run(steps: list[dict[str, Any]], module: ModuleType, rows: list[Any]) -> None:
    values = [shaped(row, steps[0]["shape"], module) if steps[0]["shape"] else row for row in rows]
    for step in steps:
        columns = step.get("columns")
        function = Function(module, step, len(columns) if columns else 1)
        if function.role in ("add", "accumulate"):
            fold(function, [tuple(map(row.get, columns)) for row in rows] if columns else [(v,) for v in values])
        elif function.role == "reduce":
            for value in values[1:]:
                result = function.call("call", values[0], value)
                values[0] = values[0] if result is _RAISED else result
        else:
            results = [function.call("call", value) for value in values]
            results = [result for result in results if result is not _RAISED]
            if function.role in ("map", "flat_map"):
                values = results if function.role == "map" else [each for items in results for each in items or ()]


def main(folder: str, seed: str, count: str) -> None:
    _pyflink.install()
    warnings.simplefilter("ignore", SyntaxWarning)
    gc.disable()  # Collecting would take a third of the time.
    sys.path.append(folder)
    for first in range(0, int(count), _PER_FILE):
        rng, path = Random(f"{seed} {first}"), Path(folder, f"job{first}.py")
        source = rng.choice(["lines", "typed"])
        programs = write(path, rng, source, min(_PER_FILE, int(count) - first), raises=True, keyed=False)
        os.utime(path, (0, 0))  # A file that is newer than the process would be checked against every function.
        importlib.invalidate_caches()
        module = importlib.import_module(path.stem)
        rows = inputs.lines(rng, 20, 80) if source == "lines" else inputs.rows(rng, 20, 80, typed=False)
        for program in programs:
            put(b"T", "\n".join(program.lines).encode())
            run(program.steps, module, rng.sample(rows, _ROWS))
        del sys.modules[path.stem]
        path.unlink()


if __name__ == "__main__":
    main(*sys.argv[1:])
