"""Whether the functions of a keyed operator may take more workers while it runs."""

from __future__ import annotations

from collections.abc import Iterable

from transom._effects import Effects
from transom._worker.accumulators import Accumulators
from transom._worker.functions import UserFunction

_AGGREGATE_METHODS = ["merge", "retract", "reset_accumulator", "get_result", "get_value", "add_batch", "add_slots"]


class Spreading:
    """`obstacle` says why the functions must stay, or is empty. `pins` is set if the whole job must."""

    def __init__(self, aggregates: Iterable[Accumulators], window: UserFunction | None) -> None:
        self.obstacle, self.pins = "", False
        for state in aggregates:
            effects = state.function.effects(int(state.add_method != "add"), _AGGREGATE_METHODS)
            self._note(state.function, effects)
            if effects.shares:  # A copy of it in another worker would be another object.
                self._object(state.function, "its accumulators may hold an object that outlives them")
            if hasattr(state, "add_packed"):  # Slow steps are cut short, which would show in the last bits of a sum.
                self._object(state.function, "it takes whole batches")
        if window is not None:
            self._note(window, window.effects(None, ["clear"]))

    def _note(self, function: UserFunction, effects: Effects) -> None:
        if effects.changes_globals and not self.pins:  # It is the graver obstacle.
            self.obstacle, self.pins = "", True
        if not effects.spreads:
            self._object(function, effects.reason)

    def _object(self, function: UserFunction, reason: str) -> None:
        self.obstacle = self.obstacle or obstacle_of(function, reason)


def obstacle_of(function: UserFunction, reason: str) -> str:
    return f"{function.label.rpartition(':')[2]}, {reason}".encode(errors="backslashreplace").decode()
