"""One function's share of a pass, as a generator from the values that reach it to those that go on."""

from __future__ import annotations

import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count, repeat
from typing import Any

import pyarrow as pa

from transom._worker import status
from transom._worker import worker_pb2 as pb
from transom._worker.columns import ObjectBatch
from transom._worker.dynamic import any_text
from transom._worker.failures import Failed, Misuse
from transom._worker.pickling import duplicate
from transom._worker.rowfunction import RowFunction
from transom._worker.shapes import single

NO_TIMESTAMP = -(2**63)
_SPENT = object()

Call = Callable[..., Any]


class Turn:
    """Its generators never raise, and so one cannot take another's failure for its own."""

    def __init__(
        self,
        function: RowFunction,
        applied: pb.Applied,
        before: Turn | None,
        *,
        copies: bool,
        copies_results: bool,
        makes_objects: bool,
    ) -> None:
        self.function, self.applied, self._before = function, applied, before
        self._copies, self._copies_results, self.makes_objects = copies, copies_results, makes_objects
        # For each row that has reached it, how many go on.
        self._counts: list[int] = []
        self._cells: list[Any] = []
        self._times: Iterator[int] = repeat(NO_TIMESTAMP)
        self.fatal: Failed | None = None
        self._call = function.call
        if before is not None and (copies or function.read is not single):
            self._call = self._on_own_arguments(self._call)

    def begin(self, args: pa.RecordBatch | None, rows: int) -> Iterator[Any]:
        """Return the values to give the first turn."""
        function = self.function
        if function.function.is_pandas and args is not None:
            self._take_series(args)
            return iter(())
        arguments = function.read(args)
        if function.read is single and args is not None and args.schema.types == [pa.string()]:
            return arguments  # Making one cannot fail.
        call = self._call
        self._call = lambda _, *time: call(_next_argument(arguments), *time)
        return iter(range(rows))

    def _take_series(self, args: pa.RecordBatch) -> None:
        try:
            self._cells = self.function.apply_to_series(args)
        except Failed as failed:
            self.fatal = failed
        if self.function.role == "filter":
            self._counts = list(map(bool, self._cells))

    def _on_own_arguments(self, call: Call) -> Call:
        waiting: list[Any] = []
        values = map(list.pop, repeat(waiting))
        arguments = self.function.read(ObjectBatch(map(duplicate, values) if self._copies else values))

        def call_on_own(value: Any, *time: int) -> Any:
            waiting.append(value)
            return call(_next_argument(arguments), *time)

        return call_on_own

    def give_times(self, times: Sequence[int]) -> None:
        """They are those of the batch's rows."""
        self._times = map(times.__getitem__, self.roots())

    def trace(self, *, is_rerun: bool) -> None:
        """A rerun serves a step, whose positions are not rows of this batch."""
        call, places = self._call, repeat(-1) if is_rerun else self.roots()

        def announce_and_call(*arguments: Any) -> Any:
            status.announce(self.function.function.label, next(places))
            return call(*arguments)

        self._call = announce_and_call

    def roots(self) -> Iterator[int]:
        """For each row that reaches it, the row of the batch that it came from. It keeps up with a turn at work."""
        if self._before is None:
            return count()
        return chain.from_iterable(map(repeat, self._before.roots(), self._before._counts))

    def sources(self) -> Iterator[int]:
        """For each value that has gone on, the row that it came from."""
        return chain.from_iterable(map(repeat, count(), self._counts))

    def flow(self, values: Iterator[Any]) -> Iterator[Any]:
        """It stops short at a fatal failure."""
        if self.function.role == "filter":
            return self._filter(values)
        if self.function.role == "flat_map":
            return self._flatten(values)
        return self._map(values) if self.makes_objects else self._note_cells(values)

    def _map(self, values: Iterator[Any]) -> Iterator[Any]:
        call, counts, copies_results = self._call, self._counts, self._copies_results
        for value in values:
            try:
                result = duplicate(call(value)) if copies_results else call(value)
            except BaseException as error:
                if self._ends_with(error, value):
                    return
            else:
                counts.append(1)
                yield result

    def _filter(self, values: Iterator[Any]) -> Iterator[Any]:
        call, counts = self._call, self._counts
        for value in values:
            try:
                goes_on = 1 if call(value) else 0
            except BaseException as error:
                if self._ends_with(error, value):
                    return
            else:
                counts.append(goes_on)
                if goes_on:
                    yield value

    def _flatten(self, values: Iterator[Any]) -> Iterator[Any]:
        copy = duplicate if self._copies_results else None
        capture = copy if self.makes_objects else self.function.column.capture
        for value in values:
            try:
                result = self._call(value)
                items = () if result is None else result
                results = list(items) if capture is None else [capture(item) for item in items]
            except BaseException as error:
                if self._ends_with(error, value):
                    return
            else:
                self._counts.append(len(results))
                if self.makes_objects:
                    yield from results
                else:
                    self._cells += results

    def _note_cells(self, values: Iterator[Any]) -> Iterator[Any]:
        function, call, counts, cells = self.function, self._call, self._counts, self._cells
        plain, times = function.plain_types, self._times if function.takes_time else None
        for value in values:
            try:
                cell = call(value) if times is None else call(value, next(times))
                if type(cell) not in plain:
                    cell = function.column.capture(cell)
                    if cell is None and function.role == "time":
                        self.show(len(counts), value)
            except BaseException as error:
                cells.append(None)
                if self._ends_with(error, value):
                    return
            else:
                cells.append(cell)
                counts.append(1)
                yield value

    def _ends_with(self, error: BaseException, value: Any) -> bool:
        """Note the present row's failure, and say whether it is fatal."""
        row = len(self._counts)
        self.show(row, value)
        self._counts.append(0)
        self.fail(self.function.blame(error, row))
        return self.fatal is not None

    def fail(self, failed: Failed) -> None:
        if not self.function.reject(failed, self.applied):
            self.fatal = self.fatal or failed

    def show(self, row: int, value: Any) -> None:
        """Add a row's value for a message, unless it may have changed. The host then has it made again."""
        if self._before is not None and (self._copies or not self.function.effects.changes_argument):
            self.applied.shown[row] = shown(value)

    def finish(self) -> None:
        """Write what it has given."""
        if self.function.role == "flat_map":
            self.applied.rows.origins = array.array("I", self.sources()).tobytes()
        if self.function.role == "filter":
            self.applied.verdicts = bytes(self._counts)
        elif not self.makes_objects:
            try:
                self.function.write(self._cells, self.applied.rows)
            except Failed as failed:
                self.fatal = failed


def _next_argument(arguments: Iterator[Any]) -> Any:
    argument = next(arguments, _SPENT)
    if argument is _SPENT:
        raise Misuse("its argument cannot be made after the row that failed")
    return argument


def shown(value: Any) -> bytes:
    """A value's JSON, for a message."""
    with suppress(BaseException):
        value = duplicate(value)  # Writing an iterator uses it up.
    try:
        return any_text(value)
    except BaseException:
        return any_text(f"a {type(value).__name__}")
