"""Steps that leave no trace, by which the host reads open windows."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from transom._worker import worker_pb2 as pb
from transom._worker.accumulators import Accumulators, copied
from transom._worker.columns import uint32s
from transom._worker.failures import calling
from transom._worker.windowing import WindowCall
from transom.state import KeyedStore

_COPYING = "copying its state for a read"


@contextmanager
def undone(step: pb.Step, calls: Sequence[tuple[Accumulators, set[int]]], window: WindowCall | None) -> Iterator[None]:
    """Let a step work on copies of all that it reaches, and then undo it. Each call comes with its spoiled slots."""
    slots = {slot for stretch in step.stretches for slot in uint32s(stretch.slots)}
    with ExitStack() as undoing:
        for state, spoiled in calls:
            undoing.callback(spoiled.update, spoiled & slots)
            undoing.callback(spoiled.difference_update, slots)
            state.reserve(step.slot_count)
            with calling(state.label, _COPYING):
                _set_slots_aside(state, slots, undoing)
            _set_attributes_aside(state.function.object, undoing)
        if window is not None:
            with calling(window.function.label, _COPYING):
                _set_scopes_aside(window._keys, set(step.firings.key_ids), undoing)
                _set_scopes_aside(window._windows, slots, undoing)
            _set_attributes_aside(window.function.object, undoing)
        yield


def _set_slots_aside(state: Accumulators, slots: Iterable[int], undoing: ExitStack) -> None:
    undoing.callback(setattr, state, "warns", state.warns)
    for slot in slots:
        undoing.callback(state.put, slot, state.slots[slot], state.was_given(slot))
        state.slots[slot] = copied(state.slots[slot])


def _set_scopes_aside(store: KeyedStore, scopes: Iterable[Hashable], undoing: ExitStack) -> None:
    for scope in scopes:
        kept = store.export(scope)
        undoing.callback(store.adopt, scope, kept)
        store.adopt(scope, copy.deepcopy(kept))


def _set_attributes_aside(user_object: object, undoing: ExitStack) -> None:
    """Undo an assignment to `self`, such as that of a count of firings. What an attribute holds is not copied."""
    attributes = getattr(user_object, "__dict__", None)
    if isinstance(attributes, dict):
        undoing.callback(attributes.update, dict(attributes))
        undoing.callback(attributes.clear)
