"""What a function gets for a row: a scalar, a tuple, a Row, a dict, a dataclass or JSON text."""

from __future__ import annotations

import ast
import collections.abc
import inspect
import textwrap
import typing
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import compress, repeat
from operator import itemgetter
from typing import Any

import pyarrow as pa

from transom import _settings
from transom._worker.columns import is_dynamic, values_of
from transom._worker.intake import Intake, Notes
from transom._worker.jsontext import to_json
from transom._worker.records import RecordMaker, SparseDict, is_record_class, sparse_dict
from transom._worker.resulttypes import without_optional
from transom.row import Row, row_maker

RowReader = Callable[["pa.RecordBatch | None"], Iterator[Any]]
Maker = Callable[[Sequence[Any]], Any]


def positional(batch: pa.RecordBatch | None) -> Iterator[tuple[Any, ...]]:
    """Each row as a plain tuple. With no columns there is no end to them."""
    return repeat(()) if batch is None else zip(*values_of(batch))


def single(batch: pa.RecordBatch | None) -> Iterator[Any]:
    return iter(()) if batch is None else iter(values_of(batch)[0])


def row_reader(args: pa.Schema, shape: Any, label: str, intake: Intake) -> RowReader:
    """`shape` is a name, a class, a converter, or empty for the default. `intake` is told what it needs."""
    names = tuple(args.names)
    if not shape and len(names) == 1:
        return single
    shape = shape or "tuple"
    if callable(shape) and not is_record_class(shape):
        plain = row_reader(args, "", label, intake)
        intake.shape, convert = shape, _never_stopping(shape)
        return lambda batch: map(convert, plain(batch))
    intake.shape = shape
    if len(names) == 1 and (is_dynamic(args[0]) or pa.types.is_nested(args[0].type)):
        intake.reshapes = True
        return lambda batch: map(_reshape, single(batch), repeat(shape), repeat(label))
    if shape == "json" and args.types == [pa.string()]:
        return single
    make = _maker(shape, names, label)
    if shape in ("tuple", "row"):
        return lambda batch: map(make, positional(batch))
    intake.reads_notes = True
    noted = _noted_dicts(names, shape) if shape in ("dict", "json") else _noted_records(names, shape, label, intake)
    return lambda batch: (
        noted(batch) if batch is not None and batch.num_columns > len(names) else map(make, positional(batch))
    )


def _noted_dicts(names: tuple[str, ...], shape: str) -> RowReader:
    sparse = sparse_dict(names)

    def read(batch: pa.RecordBatch) -> Iterator[Any]:
        absent = Notes(batch, names).absent_flags()
        rows = positional(batch.select(range(len(names))))
        lacking = map(any, zip(*absent.values())) if absent else repeat(False)
        dicts = [(sparse if lacks else dict)(zip(names, row)) for row, lacks in zip(rows, lacking)]
        for name, flags in absent.items():
            for fields in compress(dicts, flags):
                dict.__delitem__(fields, name)
        return iter(dicts) if shape == "dict" else map(bytes.decode, map(to_json, dicts))

    return read


def _noted_records(names: tuple[str, ...], record: type, label: str, intake: Intake) -> RowReader:
    maker = RecordMaker(record, names, label)
    intake.decimals, intake.times = maker.decimal_columns, maker.time_columns
    make = _never_stopping(lambda parts: maker.make(*parts))

    def read(batch: pa.RecordBatch) -> Iterator[Any]:
        notes, columns = Notes(batch, names), [list(each) for each in values_of(batch.select(range(len(names))))]
        with_times = columns.copy()
        for place, kind in maker.time_columns.items():
            with_times[place] = notes.times(place, kind, columns[place])
        return map(make, zip(zip(*columns), zip(*with_times), notes.absent()))

    return read


def _reshape(value: Any, shape: Any, label: str) -> Any:
    """An object that a Python function made arrives as it is, unless it is a plain dict."""
    if isinstance(value, SparseDict) and shape != "dict":
        names = value if shape == "json" else dict.fromkeys([*value.columns, *value])
        value = {name: value[name] for name in names}
    if type(value) is dict and shape != "dict":
        return _maker(shape, tuple(value), label)(tuple(value.values()))
    return value


@lru_cache(1024)
def _maker(shape: Any, names: tuple[str, ...], label: str) -> Maker:
    if shape == "tuple":
        return named_tuple(names)
    if shape == "row":
        return row_maker(names)
    if shape == "dict":
        return lambda row: dict(zip(names, row))
    if shape == "json":
        return lambda row: to_json(dict(zip(names, row))).decode()
    return _never_stopping(RecordMaker(shape, names, label).plain())


def _never_stopping(make: Maker) -> Maker:
    """A StopIteration from a user's code would read as the end of the rows."""

    def made(row: Any) -> Any:
        try:
            return make(row)
        except StopIteration as error:
            raise RuntimeError("making the value raised StopIteration").with_traceback(error.__traceback__) from None

    return made


@lru_cache(1024)
def named_tuple(names: tuple[str, ...]) -> type[tuple[Any, ...]]:
    """A tuple that also answers to column names. A column wins over a method of the same name."""
    places = {name: place for place, name in enumerate(names)}

    def no_column(name: str) -> str:
        return f"there is no column {name!r}: the columns are {', '.join(names)}"

    class Columns(tuple[Any, ...]):
        __slots__ = ()
        _fields = names

        def __getitem__(self, item: Any) -> Any:
            if type(item) is str:
                if item not in places:
                    raise KeyError(no_column(item))
                item = places[item]
            return tuple.__getitem__(self, item)

        def __getattr__(self, name: str) -> Any:
            raise AttributeError(f"{no_column(name)}; for a Row or a dict, annotate the value or use {_settings.VALUE}")

        def __reduce__(self) -> tuple[Any, ...]:
            return _restore_named, (names, tuple(self))

    for name, place in places.items():
        if not name.startswith("__"):
            setattr(Columns, name, property(itemgetter(place)))
    return Columns


def _restore_named(names: tuple[str, ...], values: Iterable[Any]) -> tuple[Any, ...]:
    return named_tuple(names)(values)


def parameter_at(call: Callable[..., Any], position: int) -> str:
    if not (inspect.isfunction(call) or inspect.ismethod(call)):
        return ""
    return [*inspect.signature(call).parameters, *[""] * (position + 1)][position]


def annotated_shape(annotation: Any, columns: int) -> Any:
    annotation = without_optional(annotation)
    kind = typing.get_origin(annotation) or annotation
    if not inspect.isclass(kind):
        return ""
    if issubclass(kind, Row):
        return "row"
    if is_record_class(kind):
        return kind
    if issubclass(kind, collections.abc.Mapping):
        return "dict"
    if kind is str and columns > 1:
        return "json"
    return "tuple" if kind is tuple and columns == 1 else ""


def only_indexes(call: Callable[..., Any], parameter: str) -> bool:
    """Whether every use of the parameter is an integer-literal index or an unpacking."""
    try:
        function = ast.parse(textwrap.dedent(inspect.getsource(call))).body[0]
    except (OSError, SyntaxError, IndexError, TypeError):
        return False
    if not isinstance(function, ast.FunctionDef) or function.decorator_list or function.name != call.__name__:
        return False
    if hasattr(call, "__wrapped__") or function.args.vararg:
        return False
    harmless = set()
    for node in ast.walk(function):
        if (isinstance(node, ast.Subscript) and ast.unparse(node.slice).lstrip("-").isdigit()) or (
            isinstance(node, ast.Assign) and all(isinstance(t, (ast.Tuple, ast.List)) for t in node.targets)
        ):
            harmless.add(node.value)
    watched = (parameter, "locals", "vars", "eval")
    return all(node in harmless for node in ast.walk(function) if isinstance(node, ast.Name) and node.id in watched)
