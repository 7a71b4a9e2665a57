"""Describes a function to a host that would run it itself: its program, its argument and its results."""

from __future__ import annotations

import dataclasses
import datetime
import inspect
import json
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from transom._compiling import Refusal, translate
from transom._worker import worker_pb2 as pb
from transom._worker.accumulators import Accumulators, Reductions, StreamAccumulators, TableAccumulators
from transom._worker.columns import write_type
from transom._worker.dynamic import exact_cell, key_cell, text_cell
from transom._worker.functions import UserFunction
from transom._worker.pickling import save
from transom._worker.records import is_record_class
from transom._worker.results import AnnotatedColumn, AnnotatedKeys, ResultColumn
from transom._worker.resulttypes import field_annotation, without_optional
from transom._worker.shapes import RowReader, positional, single

# A method, and the number of arguments that it is called with.
Entry = tuple[Callable[..., Any], int]

_SHAPES = {"tuple": pb.Argument.COLUMNS, "row": pb.Argument.ROW, "dict": pb.Argument.DICT, "json": pb.Argument.JSON}
_CAPTURES: dict[object, pb.Result.Capture] = {
    text_cell: pb.Result.TEXT,
    exact_cell: pb.Result.EXACT,
    key_cell: pb.Result.KEY,
    bool: pb.Result.TRUTH,
}


def describe(
    function: UserFunction,
    entries: Mapping[str, Entry],
    read: RowReader | None,
    column: ResultColumn | None,
) -> pb.Compiled:
    """`read` is None for a function with an argument for each column."""
    shape = None if read in (None, single, positional) else function.intake.shape
    records = [shape] if isinstance(shape, type) and is_record_class(shape) else []
    translation = translate(
        {name: method for name, (method, _) in entries.items()},
        owner=function.object,
        records=records,
        opened=not function.is_examined,
        arguments={name: count for name, (_, count) in entries.items()},
    )
    described = pb.Compiled(argument=_argument(function, read), result=None if column is None else _result(column))
    refusals = translation.refusals
    unmade = _why_unmade(shape, translation.records)
    if unmade is not None:
        refusals = {name: refusals.get(name, unmade) for name in entries}
    for name, refusal in refusals.items():
        reason, file = (text.encode(errors="backslashreplace").decode() for text in (refusal.reason, refusal.file))
        described.refusals.add(entry=name, reason=reason, file=file, line=refusal.line)
    if len(refusals) == len(entries):
        return described
    described.program = json.dumps(translation.program).encode()
    if records:
        described.argument.record.CopyFrom(_record(records[0]))
    return described


def describe_aggregate(state: Accumulators, columns: int, column: ResultColumn | None) -> pb.Compiled:
    """`column` is None if the results go to a window function. With no `create` or no `add`, there is no program."""
    function = state.function
    if type(state) is Reductions:
        style, methods = pb.Compiled.REDUCE, {}
        entries = {"add": (function.call, 2)}
    elif type(state) is StreamAccumulators:
        style, methods = pb.Compiled.STREAM, {"retract": ("retract", 2)}
        entries = {"add": (function.call, 2)}
    elif type(state) is TableAccumulators:
        style, methods = pb.Compiled.TABLE, {"retract": ("retract", 1 + columns), "reset": ("reset_accumulator", 1)}
        entries = {"add": (function.call, 1 + columns)}
    else:
        return pb.Compiled(refusals=[pb.Compiled.Refusal(entry="add", reason="it takes whole batches")])
    if style != pb.Compiled.REDUCE:
        methods.update(create=("create_accumulator", 0), merge=("merge", 2), result=(state.result_method, 1))
    for name, (method, count) in methods.items():
        if function.has(method):
            entries[name] = getattr(function.object, method), count
    described = describe(function, entries, None if style == pb.Compiled.TABLE else state.read, column)
    described.style, described.resets = style, "reset" in entries
    if any(refusal.entry in ("create", "add") for refusal in described.refusals):
        described.program = b""
    return described


def _argument(function: UserFunction, read: RowReader | None) -> pb.Argument:
    if read is None:
        return pb.Argument(shape=pb.Argument.SPREAD)
    if read in (single, positional):
        return pb.Argument(shape=pb.Argument.SINGLE if read is single else pb.Argument.TUPLE)
    shape, reshapes = function.intake.shape, function.intake.reshapes
    if isinstance(shape, str):
        return pb.Argument(shape=_SHAPES[shape], reshapes=reshapes) if shape in _SHAPES else pb.Argument()
    return pb.Argument(shape=pb.Argument.RECORD, reshapes=reshapes) if is_record_class(shape) else pb.Argument()


def _why_unmade(shape: Any, records: Mapping[type, int | Refusal]) -> Refusal | None:
    """Why the host cannot make a value of this shape, if it cannot."""
    if shape is None or (isinstance(shape, str) and shape in _SHAPES):
        return None
    if not is_record_class(shape):
        return Refusal("", 0, "its value is made by a converter")
    verdict = records[shape]
    if isinstance(verdict, Refusal):
        return verdict
    names = list(shape._fields if issubclass(shape, tuple) else (field.name for field in dataclasses.fields(shape)))
    if list(inspect.signature(shape).parameters) != names:
        return Refusal("", 0, f"{shape.__name__} takes its fields in another order than it has them")
    for name in names:
        kind = without_optional(field_annotation(shape, name))
        if kind in (Decimal, datetime.datetime, datetime.date):
            return Refusal("", 0, f"the field {name} of {shape.__name__} is a {kind.__name__}")
    return None


def _record(record: type) -> pb.Argument.Record:
    described = pb.Argument.Record(module=record.__module__, name=record.__qualname__)
    described.is_tuple = issubclass(record, tuple)
    described.frozen = not described.is_tuple and vars(record)["__dataclass_params__"].frozen
    for name, parameter in inspect.signature(record).parameters.items():
        is_scalar = type(parameter.default) in (type(None), bool, int, float, str)
        default = save(parameter.default) if is_scalar else b""
        described.fields.add(name=name, optional=parameter.default is not parameter.empty, default=default)
    return described


def _result(column: ResultColumn) -> pb.Result:
    if isinstance(column, AnnotatedKeys):
        return pb.Result(capture=pb.Result.KEY, annotated=True, key_hint=write_type(column.hint))
    capture = _CAPTURES.get(column.capture, pb.Result.FIT)
    return pb.Result(capture=capture, annotated=isinstance(column, AnnotatedColumn))
