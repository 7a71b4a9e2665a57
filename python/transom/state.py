"""State that a function keeps for a key or a window, and the store that holds it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from transom._base import missing
from transom._descriptors import (
    AggregatingStateDescriptor,
    ListStateDescriptor,
    MapStateDescriptor,
    ReducingStateDescriptor,
    StateDescriptor,
    StateTtlConfig,
    ValueStateDescriptor,
)
from transom._handles import AggregatingState, ListState, MapState, ReducingState, State, ValueState, is_live

__all__ = [
    "AggregatingState",
    "AggregatingStateDescriptor",
    "KeyedStateStore",
    "KeyedStore",
    "ListState",
    "ListStateDescriptor",
    "MapState",
    "MapStateDescriptor",
    "ReducingState",
    "ReducingStateDescriptor",
    "State",
    "StateDescriptor",
    "StateTtlConfig",
    "ValueState",
    "ValueStateDescriptor",
]

# How many entries the sweep may look at. More than one for each write lets it outrun the writes.
_SWEEP_PER_CALL = 64
_SWEEP_PER_WRITE = 3


class KeyedStateStore:
    """Hands out state. A handle may be kept: it always means the key or window being processed."""

    def get_state(self, state_descriptor: ValueStateDescriptor) -> ValueState[Any]:
        return ValueState(self._keyed_store(), state_descriptor)

    def get_list_state(self, state_descriptor: ListStateDescriptor) -> ListState[Any]:
        return ListState(self._keyed_store(), state_descriptor)

    def get_map_state(self, state_descriptor: MapStateDescriptor) -> MapState[Any, Any]:
        return MapState(self._keyed_store(), state_descriptor)

    def get_reducing_state(self, state_descriptor: ReducingStateDescriptor) -> ReducingState[Any]:
        return ReducingState(self._keyed_store(), state_descriptor)

    def get_aggregating_state(self, state_descriptor: AggregatingStateDescriptor) -> AggregatingState[Any, Any]:
        return AggregatingState(self._keyed_store(), state_descriptor)

    def _keyed_store(self) -> KeyedStore:
        raise missing(self, "get_state")


class KeyedStore(KeyedStateStore):
    """State for many scopes, of which handles see the one in `scope`. An empty scope takes no memory.

    `clock` gives the time in milliseconds, for state that has a time to live.
    """

    def __init__(self, clock: Callable[[], int]) -> None:
        self.scope: Hashable = None
        self._clock = clock
        self._cells: dict[Hashable, dict[str, Any]] = {}
        self._may_expire = False
        self._unswept: set[str] = set()
        self._layouts: dict[str, type] = {}
        self._to_sweep: list[Hashable] = []
        self._sweep_budget = 0

    def scopes(self) -> list[Hashable]:
        """The scopes that hold any state."""
        return list(self._cells)

    def drop(self, scope: Hashable) -> None:
        """Forget all the state of a scope."""
        self._cells.pop(scope, None)

    def export(self, scope: Hashable) -> dict[str, Any] | None:
        """A scope's state as plain containers of the user's live values, or None if it has none."""
        cells = self._cells.get(scope)
        return None if cells is None else _copy(cells)

    def adopt(self, scope: Hashable, exported: dict[str, Any] | None) -> None:
        """Replace a scope's state with what `export` gave. Entries keep their times of expiry."""
        self.drop(scope)
        if exported:
            self._cells[scope] = _copy(exported)
            self._may_expire = True

    def expire(self) -> list[Any]:
        """Free some expired state, and return the scopes left with none. Its work follows the writes since the last."""
        if not self._may_expire:
            return []
        self._sweep_budget += _SWEEP_PER_CALL
        now = self._clock()
        swept = self._sweep(now)
        if self._sweep_budget > 0:
            self._to_sweep = self.scopes()[::-1]
            swept += self._sweep(now)
        self._sweep_budget = min(self._sweep_budget, 0)
        return [scope for scope in swept if scope not in self._cells]

    def _misfit(self) -> str | None:
        """The name of some state that is not of the kind that its latest handle takes."""
        named = (item for cells in self._cells.values() for item in cells.items())
        return next((name for name, cell in named if self._layouts.get(name, type(cell)) is not type(cell)), None)

    def _sweep(self, now: int) -> list[Hashable]:
        swept = []
        while self._to_sweep and self._sweep_budget > 0:
            scope = self._to_sweep.pop()
            swept.append(scope)
            for name, cell in list(self._cells.get(scope, {}).items()):
                self._sweep_budget -= 1 if isinstance(cell, tuple) else len(cell)
                if name not in self._unswept:
                    self._put(scope, name, _live_part(cell, now))
        return swept

    def _keyed_store(self) -> KeyedStore:
        return self

    def _deadline(self, ttl: int) -> int:
        self._may_expire = True
        self._sweep_budget += _SWEEP_PER_WRITE
        return self._clock() + ttl

    def _get(self, name: str) -> Any:
        cells = self._cells.get(self.scope)
        return None if cells is None else cells.get(name)

    def _put(self, scope: Hashable, name: str, cell: Any) -> None:
        if cell:
            self._cells.setdefault(scope, {})[name] = cell
        elif scope in self._cells:
            self._cells[scope].pop(name, None)
            if not self._cells[scope]:
                del self._cells[scope]


def _copy(cells: dict[str, Any]) -> dict[str, Any]:
    return {name: type(cell)(cell) for name, cell in cells.items()}


def _live_part(cell: Any, now: int) -> Any:
    if isinstance(cell, list):
        return [entry for entry in cell if is_live(entry, now)]
    if isinstance(cell, dict):
        return {key: entry for key, entry in cell.items() if is_live(entry, now)}
    return cell if is_live(cell, now) else None
