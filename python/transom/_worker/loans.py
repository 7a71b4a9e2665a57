"""The arguments of a step that are objects, as row functions have left them."""

from __future__ import annotations

import pyarrow as pa

from transom._worker import worker_pb2 as pb
from transom._worker.accumulators import Accumulators
from transom._worker.columns import ObjectBatch, uint32s
from transom._worker.dynamic import exact_cell
from transom._worker.pickling import duplicate
from transom._worker.results import build_array
from transom._worker.transformation import gather


class Loan:
    """Has a value for each add. Each behaves as a copy of its own, and is one if the function could tell."""

    def __init__(self, step: pb.Step, args: pa.Schema) -> None:
        self._args, self._values = args, gather(step.objects, may_change=step.exclusive)
        if step.rows:
            self._values = list(map(self._values.__getitem__, uint32s(step.rows)))
        self._is_spare = step.exclusive and all(piece.fresh for piece in step.objects)

    def arguments(self, state: Accumulators, *, is_last_reader: bool) -> pa.RecordBatch | ObjectBatch:
        if state.needs_columns:
            cells = build_array(list(map(exact_cell, self._values)), pa.binary())
            return pa.RecordBatch.from_arrays([cells], schema=self._args)
        if state.changes_values and not (self._is_spare and is_last_reader):
            return ObjectBatch(map(duplicate, self._values))
        return ObjectBatch(self._values)
