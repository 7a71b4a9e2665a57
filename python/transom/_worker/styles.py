"""Which style of aggregate a user's object is written in."""

from __future__ import annotations

import pyarrow as pa

from transom._worker import worker_pb2 as pb
from transom._worker.accumulators import Accumulators, Reductions, StreamAccumulators, TableAccumulators
from transom._worker.functions import UserFunction
from transom._worker.vectorised import GroupBatches, PandasGroups, SlotBatches

_METHODS = ["accumulate", "add", "reduce"]


def accumulators_for(call: pb.Call, code: pb.Code, args: pa.Schema) -> Accumulators:
    methods = ["reduce"] if call.reduce else _METHODS
    function = UserFunction(call.function, code, methods, plain=call.reduce)
    if function.is_pandas:
        return PandasGroups(function, args)
    if function.style == "accumulate":
        return TableAccumulators(function, args)
    if function.style != "add":
        return Reductions(function, args)
    if function.has("add_slots"):
        return SlotBatches(function, args)
    return GroupBatches(function, args) if function.has("add_batch") else StreamAccumulators(function, args)


def is_aggregate(request: pb.Classify) -> bool:
    function = UserFunction(request.function, request.code, [*_METHODS, "eval", "map"], plain=True)
    return function.style in _METHODS or (function.declaration is not None and function.declaration.is_aggregate)
