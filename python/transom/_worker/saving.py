"""Accumulators as the host keeps them."""

from __future__ import annotations

from collections.abc import Sequence

from transom._worker import worker_pb2 as pb
from transom._worker.accumulators import Accumulators
from transom._worker.failures import Failed
from transom._worker.pickling import save


def slot_state(states: Sequence[Accumulators], slot: int) -> pb.SlotState:
    """Empty if an accumulator cannot be saved."""
    for state in states:
        state.reserve(slot + 1)
    try:
        accumulators = [save_accumulator(state, state.slots[slot]) for state in states]
    except Failed:
        return pb.SlotState()
    return pb.SlotState(accumulators=accumulators, given=bytes(state.was_given(slot) for state in states))


def save_accumulator(state: Accumulators, accumulator: object) -> bytes:
    try:
        return b"" if accumulator is None else save(accumulator)
    except BaseException as error:
        raise Failed(state.label, "saving an accumulator", error, _unsaveable_part(accumulator)) from None


def _unsaveable_part(accumulator: object) -> str:
    parts = accumulator if isinstance(accumulator, dict) else getattr(accumulator, "__dict__", {})
    for name, part in enumerate(accumulator) if isinstance(accumulator, (tuple, list)) else parts.items():
        try:
            save(part)
        except BaseException:
            return f" (the field {name!r} of {type(accumulator).__name__}; keep it on the function, made in open)"
    return ""
