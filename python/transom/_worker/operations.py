"""The operations of a step."""

from __future__ import annotations

from collections.abc import Iterable

from transom._worker.accumulators import Accumulators

# Those of the Go package aggregate.
ADD, RETRACT, MERGE, EMIT, CLEAR, FREE, RESET, MERGE_COPY = range(8)
# Takes over accumulators that the host has kept.
ADOPT = 254

# A stretch's slots, operations and operands.
Stretch = tuple[bytes, bytes, bytes]
# A slot, an operation and an operand.
Operation = tuple[int, int, int]


def count_rows(stretches: Iterable[Stretch]) -> int:
    """How many are added or retracted."""
    return sum(ops.count(ADD) + ops.count(RETRACT) if ops else len(slots) // 4 for slots, ops, _ in stretches)


def method_of(op: int, state: Accumulators) -> str:
    """The name under which an operation's failure is reported."""
    methods = {
        ADD: state.add_method,
        RETRACT: "retract",
        EMIT: state.result_method,
        RESET: "reset_accumulator",
        ADOPT: "restoring its state",
    }
    return methods.get(op, "merge")
