"""Run an aggregate of either style in a unit test, with no worker.

Importing this module also makes `pyflink` importable, as it is in a run.
"""

from __future__ import annotations

import copy
from collections.abc import Iterable
from functools import reduce
from typing import Any

from transom import _loading, _pyflink
from transom.functions import overrides
from transom.runtime import LocalRuntimeContext
from transom.table import DeclaredFunction, FunctionContext

__all__ = ["aggregate", "load", "merged"]

_pyflink.install()


def load(target: str) -> Any:
    """Get what "file.py:name" names as a run would, without starting the job that the file may hold."""
    return _loading.load(target)


def aggregate(function: Any, values: Iterable[Any]) -> Any:
    """The result of a window that holds `values`. For a table-style function, a tuple is several arguments."""
    return merged(function, values)


def merged(function: Any, *parts: Iterable[Any]) -> Any:
    """The result of sessions that meet, one for each part."""
    function = function.function if isinstance(function, DeclaredFunction) else function
    function = function() if isinstance(function, type) else function
    is_table = overrides(function, "accumulate")
    if overrides(function, "open"):
        function.open(FunctionContext() if is_table else LocalRuntimeContext(type(function).__name__))
    result = copy.deepcopy(_table_result(function, parts) if is_table else _stream_result(function, parts))
    if overrides(function, "close"):
        function.close()
    return result


def _stream_result(function: Any, parts: Iterable[Iterable[Any]]) -> Any:
    def add(accumulator: Any, value: Any) -> Any:
        return function.add(value, function.create_accumulator() if accumulator is None else accumulator)

    accumulators = [found for found in (reduce(add, part, None) for part in parts) if found is not None]
    return function.get_result(reduce(lambda a, b: function.merge(a, b), accumulators)) if accumulators else None


def _table_result(function: Any, parts: Iterable[Iterable[Any]]) -> Any:
    accumulators = []
    for part in parts:
        accumulators.append(function.create_accumulator())
        for value in part:
            function.accumulate(accumulators[-1], *(value if isinstance(value, tuple) else (value,)))
    for other in accumulators[1:]:
        function.merge(accumulators[0], [other])
    return function.get_value(accumulators[0])
