"""The methods by which a process function takes the rows of each input."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from transom._worker import worker_pb2 as pb
from transom._worker.columns import read_schema
from transom._worker.failures import Refusal
from transom._worker.functions import UserFunction
from transom._worker.intake import Intake
from transom._worker.results import ResultColumn

_ROW_METHODS = ["map", "flat_map", "filter"]
_CO_METHODS = ["process_element1", "process_element2"]

Call = Callable[[Any, Any], "Iterable[Any] | None"]


def find_function(request: pb.OpenProcess) -> UserFunction:
    methods = ["process_element", *_CO_METHODS, *_ROW_METHODS] if request.role == "process" else [request.role]
    function = UserFunction(request.function, request.code, methods, plain=False)
    if len(request.inputs) > 1:
        function.require(*_methods_of_inputs(function, request))
    elif function.style in _CO_METHODS:
        raise Refusal(function.label, "it takes two streams; in Go, give it the Connect of two")
    if function.has("on_timer"):
        function.require_arguments(function.object.on_timer, 2)
    return function


def _methods_of_inputs(function: UserFunction, request: pb.OpenProcess) -> Sequence[str]:
    if function.parcel is not None:
        return function.parcel.methods
    return _CO_METHODS if len(request.inputs) > 1 else [function.style]


def result_column(function: UserFunction, request: pb.OpenProcess) -> ResultColumn:
    if request.role == "filter":
        return ResultColumn(pa.bool_())
    annotated = function.call if function.style == "map" else None
    chained = request.chained or request.role != "process"
    return function.result_column(annotated, chained=chained, lenient=request.lenient)


class RowMethod:
    """That of one input. `call` takes a value and the context, and gives any number of results."""

    def __init__(self, function: UserFunction, request: pb.OpenProcess, place: int, reply: pb.Reply) -> None:
        self.name = _methods_of_inputs(function, request)[place]
        own = copy.copy(function)
        own.call, own.intake = getattr(function.object, self.name) if place else function.call, Intake()
        own.require_arguments(own.call, 2 if self.name.startswith("process_element") else 1)
        self.call = _as_process(self.name, own.call, gives_verdicts=request.role == "filter")
        args = read_schema(request.inputs[place].args)
        if args.names:  # Otherwise the input has ended with no columns.
            self._read, self._intake = own.reader(args), own.intake
            own.intake.connect(args, range(len(args)), request.inputs[place].float_columns, reply)

    def values(self, args: pa.RecordBatch | None) -> Iterator[Any]:
        return self._read(self._intake.take(args))


def _as_process(name: str, method: Callable[..., Any], *, gives_verdicts: bool) -> Call:
    if name == "map":
        return lambda value, _: (method(value),)
    if name in ("map1", "map2"):
        return lambda value, _: None if (result := method(value)) is None else (result,)
    if name.startswith("flat_map"):
        return lambda value, _: method(value)
    if name == "filter":
        return lambda value, _: (gives_verdicts or value,) if method(value) else None
    return method
