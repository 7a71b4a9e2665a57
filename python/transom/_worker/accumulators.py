"""The accumulators of one aggregate, as live objects in a list indexed by slot. None is no accumulator."""

from __future__ import annotations

import array
import copy
import logging
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import pyarrow as pa

from transom._worker import worker_pb2 as pb
from transom._worker.failures import Failed, Misuse, blame
from transom._worker.functions import UserFunction
from transom._worker.pickling import load
from transom._worker.results import ResultColumn
from transom._worker.shapes import RowReader, positional, single

_log = logging.getLogger("transom")
_IMMUTABLE = frozenset((int, float, str, bool, bytes, type(None)))
_SESSIONS_MET = " (two sessions met, which needs a working merge)"


def copied(accumulator: Any) -> Any:
    """A deep copy, made the short way where that is the same."""
    kind = type(accumulator)
    if kind is list and _IMMUTABLE.issuperset(map(type, accumulator)):
        return accumulator.copy()
    if kind in _IMMUTABLE or (kind is tuple and _IMMUTABLE.issuperset(map(type, accumulator))):
        return accumulator
    return copy.deepcopy(accumulator)


class Accumulators:
    """The base of the styles of aggregate."""

    # The user's names for adding and for giving a result.
    add_method, result_method = "add", "get_result"
    # Whether a result of None, as a window's only one, gives no row.
    omits_none = False
    can_retract = can_merge = True
    # Cleared by the warning of a lost accumulator, and by a failure, which loses one too.
    warns = True
    # Whether it takes its arguments only as Arrow's columns.
    needs_columns = False

    read: RowReader
    values: Iterator[Any]

    def __init__(self, function: UserFunction) -> None:
        self.function, self.label = function, function.label
        self.slots: list[Any] = []

    @property
    def order_free(self) -> bool:
        return getattr(self.function.object, "order_free", False) is True and self.can_merge

    @cached_property
    def changes_values(self) -> bool:
        """Whether it may change a row's value, then or later."""
        if self.add_method not in ("add", "accumulate") or isinstance(self, RowLists):
            return True
        effects = self.function.effects(int(self.add_method == "accumulate"), ["merge", self.result_method])
        return effects.changes_argument or effects.changes_state

    def reserve(self, slot_count: int) -> None:
        self.slots.extend([None] * (slot_count - len(self.slots)))

    def twin(self) -> Accumulators:
        """The same aggregate, with no slots."""
        twin = copy.copy(self)
        twin.slots = []
        return twin

    def adopt(self, slot: int, state: pb.SlotState, place: int) -> None:
        """Take over what the host has kept for the call at `place`."""
        self.put(slot, load(state.accumulators[place]), was_given=bool(state.given[place]))

    def put(self, slot: int, accumulator: Any, was_given: bool) -> None:
        self.slots[slot] = accumulator

    def was_given(self, slot: int) -> bool:
        """Whether a missing accumulator would mean that add has lost one."""
        return False

    def begin(self, args: pa.RecordBatch | None) -> None:
        """Start a step. `args` has a row for each add and retract in it, in order."""
        self.values = self.read(args)

    def before_mixed(self, rows: int) -> None:
        """The next `rows` rows will be added or retracted among other operations."""

    def add_run(self, slots: Iterator[int]) -> None:
        """Add the next rows. On a failure, `slots` has just given the slot that failed."""
        raise NotImplementedError

    def add(self, slot: int) -> None:
        self.add_run(iter((slot,)))

    def retract(self, slot: int) -> None:
        raise NotImplementedError

    def combine(self, into: Any, other: Any) -> Any:
        raise NotImplementedError

    def result(self, slot: int) -> Any:
        raise NotImplementedError

    def create(self) -> Any:
        try:
            return self.function.object.create_accumulator()
        except BaseException as error:
            raise blame(error, self.label, "create_accumulator") from None

    def clear(self, slot: int) -> None:
        self.slots[slot] = None

    def clear_run(self, slots: array.array[int]) -> None:
        for slot in slots:
            self.clear(slot)

    def reset(self, slot: int) -> None:
        self.slots[slot] = self.create()

    def merge(self, slot: int, other: int) -> None:
        accumulator = self.slots[other]
        self.clear(other)
        self._absorb(slot, accumulator)

    def merge_copy(self, slot: int, other: int) -> None:
        self._absorb(slot, copied(self.slots[other]))

    def _absorb(self, slot: int, other: Any) -> None:
        into = self.slots[slot]
        if into is not None and other is not None:
            try:
                if not self.can_merge:
                    raise Misuse("the class does not define merge()")
                other = self.combine(into, other)
            except BaseException as error:
                raise Failed(self.label, "merge", error, "" if self.order_free else _SESSIONS_MET) from None
        if other is not None:
            self.slots[slot] = other


class StreamAccumulators(Accumulators):
    """The DataStream style: add(value, accumulator) returns the accumulator to keep."""

    omits_none = True

    def __init__(self, function: UserFunction, args: pa.Schema) -> None:
        super().__init__(function)
        function.require("create_accumulator", "get_result")
        function.require_arguments(function.call, 2)
        self.can_retract, self.can_merge = function.has("retract"), function.has("merge")
        self.read = function.reader(args)
        self.get_result = function.object.get_result
        # Flags the slots whose add was given an accumulator.
        self._given = bytearray()

    def reserve(self, slot_count: int) -> None:
        super().reserve(slot_count)
        self._given.extend(bytes(len(self.slots) - len(self._given)))

    def twin(self) -> Accumulators:
        twin = copy.copy(self)
        twin.slots, twin._given = [], bytearray()
        return twin

    def put(self, slot: int, accumulator: Any, was_given: bool) -> None:
        self.slots[slot], self._given[slot] = accumulator, was_given

    def was_given(self, slot: int) -> bool:
        return bool(self._given[slot])

    def add_run(self, slots: Iterator[int]) -> None:
        accumulators, add = self.slots, self.function.call
        for slot, value in zip(slots, self.values):
            accumulator = accumulators[slot]
            if accumulator is None:
                accumulator = self._first(slot)
            accumulators[slot] = add(value, accumulator)

    def add(self, slot: int) -> None:
        accumulator = self.slots[slot]
        self.slots[slot] = self.function.call(
            next(self.values), self._first(slot) if accumulator is None else accumulator
        )

    def retract(self, slot: int) -> None:
        accumulator = self.slots[slot]
        self.slots[slot] = self.function.object.retract(
            next(self.values), self.create() if accumulator is None else accumulator
        )

    def combine(self, into: Any, other: Any) -> Any:
        merged = self.function.object.merge(into, other)
        if merged is None:
            raise Misuse("it returned None in place of the merged accumulator")
        return merged

    def result(self, slot: int) -> Any:
        accumulator = self.slots[slot]
        if accumulator is not None:
            return self.get_result(accumulator)
        if self._given[slot]:
            self._warn_of_loss()
        return None

    def clear(self, slot: int) -> None:
        self.slots[slot] = None
        self._given[slot] = False

    def clear_run(self, slots: array.array[int]) -> None:
        accumulators, given = self.slots, self._given
        for slot in slots:
            accumulators[slot], given[slot] = None, False

    def gather(self, slots: array.array[int]) -> Iterable[Any]:
        return map(self.slots.__getitem__, slots)

    def _first(self, slot: int) -> Any:
        if self._given[slot]:
            self._warn_of_loss()
        accumulator = self.create()
        self._given[slot] = accumulator is not None
        return accumulator

    def _warn_of_loss(self) -> None:
        if self.warns:
            self.warns = False
            _log.warning(
                "%s: add was given an accumulator and returned None, which empties the window; is a return missing?",
                self.label,
            )


class TableAccumulators(Accumulators):
    """The table style: accumulate(accumulator, *args) changes the accumulator in place."""

    add_method, result_method = "accumulate", "get_value"

    def __init__(self, function: UserFunction, args: pa.Schema) -> None:
        super().__init__(function)
        function.require("create_accumulator", "get_value")
        function.take_arguments(len(args), own=1)
        self.can_retract, self.can_merge = function.has("retract"), function.has("merge")
        self.read = single if len(args) == 1 else positional

    def add_run(self, slots: Iterator[int]) -> None:
        accumulators, accumulate, spread = self.slots, self.function.call, self.read is positional
        for slot, value in zip(slots, self.values):
            accumulator = accumulators[slot]
            if accumulator is None:
                accumulator = accumulators[slot] = self.create()
            if spread:
                accumulate(accumulator, *value)
            else:
                accumulate(accumulator, value)

    def add(self, slot: int) -> None:
        self._apply(self.function.call, slot)

    def retract(self, slot: int) -> None:
        self._apply(self.function.object.retract, slot)

    def update(self, slots: Iterator[int], ops: bytes, results: ResultColumn) -> None:
        """Add, retract and emit, as a changelog or an OVER does for every row, with no call but the user's."""
        accumulators, values, spread = self.slots, self.values, self.read is positional
        get_value, capture, keep = self.function.object.get_value, results.capture, results.cells.append
        as_is = results.as_is
        methods = (self.function.call, getattr(self.function.object, "retract", None), None, None)
        for slot, method in zip(slots, map(methods.__getitem__, ops)):
            accumulator = accumulators[slot]
            if accumulator is None:
                accumulator = accumulators[slot] = self.create()
            if method is None:
                value = get_value(accumulator)
                keep(value if type(value) is as_is else capture(value))
            elif spread:
                method(accumulator, *next(values))
            else:
                method(accumulator, next(values))

    def combine(self, into: Any, other: Any) -> Any:
        self.function.object.merge(into, [other])
        return into

    def result(self, slot: int) -> Any:
        accumulator = self.slots[slot]
        return self.function.object.get_value(self.create() if accumulator is None else accumulator)

    def reset(self, slot: int) -> None:
        if self.slots[slot] is not None and self.function.has("reset_accumulator"):
            self.function.object.reset_accumulator(self.slots[slot])
        else:
            super().reset(slot)

    def _apply(self, method: Callable[..., Any], slot: int) -> None:
        accumulator = self.slots[slot]
        if accumulator is None:
            accumulator = self.slots[slot] = self.create()
        if self.read is single:
            method(accumulator, next(self.values))
        else:
            method(accumulator, *next(self.values))


class Reductions(Accumulators):
    """A ReduceFunction: the accumulator is the value so far."""

    add_method = result_method = "reduce"
    omits_none, can_retract = True, False

    def __init__(self, function: UserFunction, args: pa.Schema) -> None:
        super().__init__(function)
        function.require_arguments(function.call, 2)
        self.read = function.reader(args, plain_tuples=False)

    def create(self) -> None:
        return None

    def add_run(self, slots: Iterator[int]) -> None:
        so_far, reduce = self.slots, self.function.call
        for slot, value in zip(slots, self.values):
            so_far[slot] = value if so_far[slot] is None else reduce(so_far[slot], value)

    def combine(self, into: Any, other: Any) -> Any:
        return self.function.call(into, other)

    def result(self, slot: int) -> Any:
        return self.slots[slot]


class RowLists(Accumulators):
    """Keeps the rows themselves."""

    omits_none = True

    def __init__(self, function: UserFunction, read: RowReader) -> None:
        super().__init__(function)
        self.read = read

    @property
    def order_free(self) -> bool:
        return False

    def create(self) -> list[Any]:
        return []

    def add_run(self, slots: Iterator[int]) -> None:
        lists = self.slots
        for slot, value in zip(slots, self.values):
            if lists[slot] is None:
                lists[slot] = []
            lists[slot].append(value)

    def retract(self, slot: int) -> None:
        value, rows = next(self.values), self.slots[slot]
        if value in rows:
            rows.remove(value)
        else:  # A NaN equals nothing.
            del rows[[repr(row) for row in rows].index(repr(value))]

    def combine(self, into: Any, other: Any) -> Any:
        into.extend(other)
        return into

    def result(self, slot: int) -> Any:
        return self.slots[slot]
