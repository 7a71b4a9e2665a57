"""The arguments of a step that are objects, as row functions have left them."""

from __future__ import annotations

import pyarrow as pa

from transom._worker import worker_pb2 as pb
from transom._worker.accumulators import Accumulators, StreamAccumulators, TableAccumulators
from transom._worker.columns import ObjectBatch, uint32s
from transom._worker.dynamic import exact_cell
from transom._worker.pickling import duplicate
from transom._worker.projection import fields_read, like, stand_ins
from transom._worker.results import build_array
from transom._worker.shapes import single
from transom._worker.transformation import gather


class Loan:
    """Has a value for each add. Each behaves as a copy of its own, and is one if the function could tell."""

    def __init__(self, step: pb.Step, args: pa.Schema) -> None:
        self._args, self._values = args, gather(step.objects, may_change=step.exclusive)
        if step.rows:
            self._values = like(self._values, map(self._values.__getitem__, uint32s(step.rows)))
        self._is_spare = step.exclusive and all(piece.fresh for piece in step.objects)
        self._wears = any(piece.wears for piece in step.objects)

    def arguments(self, state: Accumulators, *, is_last_reader: bool) -> pa.RecordBatch | ObjectBatch:
        values = stand_ins(self._values)
        may_change = self._wears or (not state.needs_columns and state.changes_values)
        if may_change and not (self._is_spare and is_last_reader):
            values = map(duplicate, values)
        if state.needs_columns:
            cells = build_array(list(map(exact_cell, values)), pa.binary())
            return pa.RecordBatch.from_arrays([cells], schema=self._args)
        return ObjectBatch(values)


def fields_needed(states: list[Accumulators]) -> str:
    """Those that some aggregates read of an object, or nothing if they need the whole of it."""
    if not all(type(state) in (StreamAccumulators, TableAccumulators) for state in states):
        return ""
    fields = fields_read([(state.function.call, int(type(state) is TableAccumulators)) for state in states])
    if fields is None:
        return ""
    for state in states:
        intake = state.function.intake
        # A dict would be given another shape.
        if state.read is not single and not (intake.reshapes and (intake.shape == "dict" or fields.attributes)):
            return ""
    return fields.encode()
