"""The operations of a step."""

from __future__ import annotations

from transom._worker.accumulators import Accumulators

# Those of the Go package aggregate.
ADD, RETRACT, MERGE, EMIT, CLEAR, FREE, RESET, MERGE_COPY = range(8)
# Takes over accumulators that the host has kept.
ADOPT = 254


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
