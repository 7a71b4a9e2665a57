"""Runs steps that go on past a failure. That spoils its slot, as Plan.Tolerant of the Go package aggregate says."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import compress, count, islice, repeat
from operator import length_hint
from typing import Any

import pyarrow as pa

from transom._tracebacks import user_traceback
from transom._worker import status
from transom._worker import worker_pb2 as pb
from transom._worker.accumulators import Accumulators
from transom._worker.columns import ObjectBatch, uint32s
from transom._worker.failures import blame, forget_traceback, reason
from transom._worker.operations import (
    ADD,
    ADOPT,
    CLEAR,
    FREE,
    MERGE,
    MERGE_COPY,
    RETRACT,
    Operation,
    Stretch,
    count_rows,
    method_of,
)
from transom._worker.results import Output

# What a spoiled slot is saved as: in place of an accumulator's pickle, and in place of a window function's rows.
SPOILED_BLOB, SPOILED_ROWS = b"!", False


class Tolerance:
    """Serves one call. `perform` runs operations on its accumulators, until one fails."""

    def __init__(self, state: Accumulators, spoiled: set[int], perform: Callable[[Iterator[Operation]], None]) -> None:
        self._state, self._spoiled, self._perform = state, spoiled, perform

    def run(self, args: pa.RecordBatch | ObjectBatch | None, stretches: list[Stretch], reply: pb.Reply) -> None:
        self._failures, self._row, first = reply.failures, 0, 0
        self._values, self._unreadable = _read(self._state, args, count_rows(stretches))
        for packed, ops, operands in stretches:
            slots = uint32s(packed).tolist()
            if ops:
                self._run_each(zip(count(first), slots, ops, uint32s(operands)))
            else:
                done = self._add_until_failure(slots, first)
                self._run_each(zip(count(first + done), slots[done:], repeat(ADD), repeat(0)))
            first += len(slots)
        self._values, self._unreadable = [], {}

    def _add_until_failure(self, slots: list[int], first: int) -> int:
        """Take the short way while nothing is amiss, and return how many rows that has dealt with."""
        if status.tracing or self._unreadable or not self._spoiled.isdisjoint(slots):
            return 0
        left, done = iter(slots), len(slots)
        self._state.values = iter(self._values[self._row : self._row + done])
        try:
            self._state.add_run(left)
        except BaseException as error:
            done -= length_hint(left)
            self._fail(error, first + done - 1, slots[done - 1], ADD)
        self._row += done
        return done

    def _run_each(self, placed: Iterator[tuple[int, int, int, int]]) -> None:
        operations = self._sound_operations(placed)
        while True:
            try:
                self._perform(operations)
                return
            except BaseException as error:
                self._fail(error, *self._current[:3])

    def _sound_operations(self, placed: Iterator[tuple[int, int, int, int]]) -> Iterator[Operation]:
        """Those that are to be performed, each with its value made ready. The rest are dealt with here."""
        state, spoiled, unreadable = self._state, self._spoiled, self._unreadable
        for self._current in placed:
            position, slot, op, operand = self._current
            if op in (ADD, RETRACT):
                row = self._row
                self._row += 1
                if row in unreadable and slot not in spoiled:
                    self._fail(unreadable[row], position, slot, op)
                state.values = iter((self._values[row],))
            elif op in (CLEAR, FREE):
                spoiled.discard(slot)
            elif op in (MERGE, MERGE_COPY) and spoiled:
                self._spread(slot, op, operand)
            if slot not in spoiled:
                if status.tracing:
                    status.announce(state.label, position)
                yield slot, op, operand

    def _spread(self, slot: int, op: int, operand: int) -> None:
        if slot not in self._spoiled and operand not in self._spoiled:
            return
        self._spoil(slot)
        if op == MERGE:
            self._state.clear(operand)
            self._spoiled.discard(operand)

    def _spoil(self, slot: int) -> None:
        self._state.clear(slot)
        self._spoiled.add(slot)

    def _fail(self, error: BaseException, position: int, slot: int, op: int) -> None:
        failed = blame(error, self._state.label, method_of(op, self._state), position)
        if op == ADOPT or not issubclass(type(failed.error), Exception):
            raise failed from None
        self._failures.add(
            function=failed.function,
            method=failed.method,
            position=position,
            message=reason(failed),
            traceback="" if self._failures else user_traceback(failed.error),
        )
        forget_traceback(failed.error)
        self._spoil(slot)
        if op == FREE:
            self._spoiled.discard(slot)


def _read(
    state: Accumulators, args: pa.RecordBatch | ObjectBatch | None, rows: int
) -> tuple[list[Any], dict[int, Exception]]:
    """The value of each row, and by row the reason why some have none."""
    if args is None:
        state.begin(None)
        return list(islice(state.values, rows)) if rows else [], {}
    objects = list(args.values) if isinstance(args, ObjectBatch) else []
    values: list[Any] = []
    unreadable, size = {}, rows
    # A reader that has raised may have lost its place, so another starts there, with few rows at first.
    while len(values) < rows:
        first = len(values)
        size = min(size, rows - first)
        part = slice(first, first + size)
        try:
            state.begin(ObjectBatch(objects[part]) if isinstance(args, ObjectBatch) else args[part])
            state.before_mixed(size)
            values.extend(islice(state.values, size))
            size *= 2
        except Exception as error:
            if size == 1:
                unreadable[first] = error
                values.append(None)
            size = 1
    return values, unreadable


def keep_common_firings(outputs: Sequence[Output]) -> None:
    """Leave out the results of slots that another call has spoiled."""
    if all(output.firings == outputs[0].firings for output in outputs):
        return
    common = set(outputs[0].firings).intersection(*(output.firings for output in outputs))
    for output in outputs:
        kept = [firing in common for firing in output.firings]
        output.firings = list(compress(output.firings, kept))
        output.column.cells = list(compress(output.column.cells, kept))
