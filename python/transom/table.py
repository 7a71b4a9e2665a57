"""The table-style functions that users extend, with PyFlink's names and signatures."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, TypeVar

from transom._base import Generic, Subscriptable, Value, default, missing
from transom._standin import StandIn
from transom.metrics import MetricGroup
from transom.types import DataType

__all__ = [
    "AggregateFunction",
    "DataView",
    "DeclaredFunction",
    "FunctionContext",
    "ListView",
    "MapView",
    "ScalarFunction",
    "UserDefinedFunction",
    "udaf",
    "udf",
]

T = TypeVar("T")
K = TypeVar("K")
Acc = TypeVar("Acc")


class FunctionContext:
    """What a table-style function's `open` receives."""

    def __init__(
        self, base_metric_group: MetricGroup | None = None, job_parameters: Mapping[str, str] | None = None
    ) -> None:
        self._metrics = base_metric_group or MetricGroup()
        self._job_parameters = dict(job_parameters or {})

    def get_metric_group(self) -> MetricGroup:
        return self._metrics

    def get_job_parameter(self, key: str, default_value: Any = None) -> Any:
        return self._job_parameters.get(key, default_value)


class UserDefinedFunction(Subscriptable):
    """A table-style function with a life cycle."""

    @default
    def open(self, function_context: FunctionContext) -> None:
        """Called once, before the first row."""

    @default
    def close(self) -> None:
        """Called once, after the last row."""

    @default
    def is_deterministic(self) -> bool:
        return True


class ScalarFunction(UserDefinedFunction):
    """Computes one value from the arguments of one row."""

    @default
    def eval(self, *args: Any, **kwargs: Any) -> Any:
        raise missing(self, "eval")


class AggregateFunction(UserDefinedFunction, Generic[T, Acc]):
    """Folds rows into an accumulator, which every method changes in place."""

    @default
    def create_accumulator(self) -> Acc:
        """Return the state of a group without rows."""
        raise missing(self, "create_accumulator")

    @default
    def accumulate(self, accumulator: Acc, /, *args: Any, **kwargs: Any) -> None:
        """Fold in the arguments of one row."""
        raise missing(self, "accumulate")

    @default
    def get_value(self, accumulator: Acc) -> T:
        """Return the group's result; None is SQL's NULL."""
        raise missing(self, "get_value")

    @default
    def retract(self, accumulator: Acc, /, *args: Any, **kwargs: Any) -> None:
        """Undo `accumulate`. Needed when the input holds updates."""
        raise missing(self, "retract")

    @default
    def merge(self, accumulator: Acc, accumulators: Iterable[Acc]) -> None:
        """Fold `accumulators` into `accumulator`. Needed for sessions."""
        raise missing(self, "merge")

    @default
    def reset_accumulator(self, accumulator: Acc) -> None:
        """Empty the accumulator, so that it can be used again."""
        raise missing(self, "reset_accumulator")

    @default
    def get_result_type(self) -> DataType | str:
        raise missing(self, "get_result_type")

    @default
    def get_accumulator_type(self) -> DataType | str:
        raise missing(self, "get_accumulator_type")


class DataView(Value, Subscriptable):
    """A collection inside an accumulator."""

    __hash__ = None  # type: ignore[assignment]


class ListView(DataView, Generic[T]):
    """A list inside an accumulator."""

    def __init__(self) -> None:
        self._list: list[T] = []

    def get(self) -> list[T]:
        return self._list

    def add(self, value: T) -> None:
        self._list.append(value)

    def add_all(self, values: Iterable[T]) -> None:
        self._list.extend(list(values))

    def clear(self) -> None:
        # A new list, because callers keep what `get` gave and add part of it back.
        self._list = []

    def __iter__(self) -> Iterator[T]:
        return iter(self._list)


class MapView(DataView, Generic[K, T]):
    """A map inside an accumulator. As in a running Flink job, an absent key reads as None."""

    def __init__(self) -> None:
        self._dict: dict[K, T] = {}

    def get(self, key: K) -> T | None:
        return self._dict.get(key)

    def put(self, key: K, value: T) -> None:
        self._dict[key] = value

    def put_all(self, dict_value: Mapping[K, T]) -> None:
        self._dict.update(dict_value)

    def remove(self, key: K) -> None:
        self._dict.pop(key, None)

    def contains(self, key: K) -> bool:
        return key in self._dict

    def items(self) -> Iterable[tuple[K, T]]:
        return self._dict.items()

    def keys(self) -> Iterable[K]:
        return self._dict.keys()

    def values(self) -> Iterable[T]:
        return self._dict.values()

    def is_empty(self) -> bool:
        return not self._dict

    def clear(self) -> None:
        self._dict.clear()

    def __iter__(self) -> Iterator[K]:
        return iter(self._dict)

    __getitem__ = get
    __setitem__ = put
    __delitem__ = remove
    __contains__ = contains


class DeclaredFunction:
    """A function and its declared types, as `udf` and `udaf` return it."""

    def __init__(
        self,
        function: Any,
        *,
        is_aggregate: bool,
        input_types: object = None,
        result_type: DataType | str | None,
        accumulator_type: DataType | str | None = None,
        name: str | None,
        func_type: str,
    ) -> None:
        if func_type not in ("general", "pandas"):
            raise ValueError(f"func_type is 'general' or 'pandas', not {func_type!r}")
        self.function = function
        self.is_aggregate = is_aggregate
        self.input_types = list(input_types) if isinstance(input_types, (list, tuple)) else [input_types]
        self.result_type = result_type
        self.accumulator_type = accumulator_type
        self.func_type = func_type
        self.name: str = name or str(getattr(function, "__name__", type(function).__name__))

    def alias(self, *alias_names: str) -> DeclaredFunction:
        """Accepted and ignored: the query names its columns."""
        return self

    def __call__(self, *args: object) -> Any:
        """Stand in for the expression that a job's own table chain builds, which Transom does not read."""
        return StandIn("pyflink.table.expressions.call")(self, *args)

    def __repr__(self) -> str:
        return f"{'udaf' if self.is_aggregate else 'udf'}({self.name})"


def udf(
    f: Any = None,
    input_types: object = None,
    result_type: DataType | str | None = None,
    deterministic: bool | None = None,
    name: str | None = None,
    func_type: str = "general",
    udf_type: str | None = None,
) -> Any:
    """Declare a scalar function; without `f`, return a decorator. `udf_type` is func_type's older name."""
    declare = partial(
        DeclaredFunction,
        is_aggregate=False,
        input_types=input_types,
        result_type=result_type,
        name=name,
        func_type=udf_type or func_type,
    )
    return declare if f is None else declare(f)


def udaf(
    f: Any = None,
    input_types: object = None,
    result_type: DataType | str | None = None,
    accumulator_type: DataType | str | None = None,
    deterministic: bool | None = None,
    name: str | None = None,
    func_type: str = "general",
) -> Any:
    """Declare an aggregate function; without `f`, return a decorator."""
    declare = partial(
        DeclaredFunction,
        is_aggregate=True,
        input_types=input_types,
        result_type=result_type,
        accumulator_type=accumulator_type,
        name=name,
        func_type=func_type,
    )
    return declare if f is None else declare(f)
