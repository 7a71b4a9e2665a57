"""Runs a sample of what the host has run compiled, and compares the two in every bit and type."""

from __future__ import annotations

import reprlib
import struct
from collections.abc import Iterator
from itertools import repeat
from typing import Any

import pyarrow as pa

from transom._describing import summary
from transom._worker import worker_pb2 as pb
from transom._worker.accumulators import Accumulators
from transom._worker.columns import uint32s
from transom._worker.failures import Failed
from transom._worker.operations import ADD, ADOPT, CLEAR, EMIT, FREE, MERGE, MERGE_COPY, RETRACT, method_of
from transom._worker.pickling import load
from transom.row import Row


def is_same(a: Any, b: Any) -> bool:
    """For the values that the host has. 0 is not 0.0 or False, nor is 0.0 -0.0, and the order of keys counts."""
    if type(a) is not type(b):
        return False
    if type(a) is float:
        return struct.pack("d", a) == struct.pack("d", b)
    if a is None or type(a) in (bool, int, str):
        return bool(a == b)
    if isinstance(a, (tuple, list)):
        return len(a) == len(b) and all(map(is_same, a, b))
    if isinstance(a, dict):
        return is_same(list(a.items()), list(b.items()))
    if isinstance(a, Row):
        return a.get_row_kind() is b.get_row_kind() and is_same(a.__reduce__()[1][:2], b.__reduce__()[1][:2])
    return a is b or (hasattr(a, "__dict__") and is_same(vars(a), vars(b)))


def difference(value: Any, expected: bytes) -> str:
    """Empty if the value is the one that the host has pickled."""
    compiled = load(expected)
    return "" if is_same(value, compiled) else f"Python gave {reprlib.repr(value)}, not {reprlib.repr(compiled)}"


def first_difference(
    original: Accumulators, place: int, step: pb.Step, args: pa.RecordBatch | None
) -> pb.Failure | None:
    """Run the step for the call at `place`, and leave its accumulators as they are."""
    state = original.twin()
    state.reserve(step.slot_count)
    state.begin(args)
    for (slot, op, operand), expected in zip(_operations(step), step.expected):
        try:
            if op == ADOPT:
                state.adopt(slot, step.adopted[operand], place)
                continue
            result = _run(state, slot, op, operand)
            found = difference(result, expected.results[place]) if op == EMIT else ""
            found = found or difference(state.slots[slot], expected.accumulators[place])
        except Exception as error:
            found = f"Python raised {summary(error.error if isinstance(error, Failed) else error)}"
        if found:
            message = found.encode(errors="backslashreplace").decode()
            return pb.Failure(function=state.label, method=method_of(op, state), message=message)
    return None


def _operations(step: pb.Step) -> Iterator[tuple[int, int, int]]:
    for stretch in step.stretches:
        slots = uint32s(stretch.slots)
        yield from (
            zip(slots, stretch.ops, uint32s(stretch.operands)) if stretch.ops else zip(slots, repeat(ADD), repeat(0))
        )


def _run(state: Accumulators, slot: int, op: int, operand: int) -> Any:
    if op == EMIT:
        return state.result(slot)
    if op in (MERGE, MERGE_COPY):
        return (state.merge if op == MERGE else state.merge_copy)(slot, operand)
    return {ADD: state.add, RETRACT: state.retract, CLEAR: state.clear, FREE: state.clear}.get(op, state.reset)(slot)
