"""One pass of neighbouring row functions over a batch, with the values between them as live objects.

A function behaves as if it had its own copy of each value, and is given one unless it could not tell.
"""

from __future__ import annotations

import array
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, islice
from time import perf_counter_ns
from typing import Any

import pyarrow as pa

from transom._worker import status
from transom._worker import worker_pb2 as pb
from transom._worker.columns import read_batch, write_batch
from transom._worker.dynamic import exact_cell
from transom._worker.failures import describe_failure
from transom._worker.pickling import save
from transom._worker.projection import Collector, like
from transom._worker.quickjson import quick_json
from transom._worker.results import build_array
from transom._worker.rowfunction import RowFunction
from transom._worker.turns import Turn

# So many rows show how the time of a pass is shared among its functions.
TIMED_ROWS = 32


class Pass:
    def __init__(self, functions: Sequence[RowFunction], batch: pb.Batch, reply: pb.Reply, *, is_rerun: bool) -> None:
        self._functions, self._batch, self._reply, self._is_rerun = functions, batch, reply, is_rerun
        self._can_rerun = not any(function.effects.acts for function in functions)
        self._collector = Collector(batch.fields)
        self._turns: list[Turn] = []
        self._maker = functions[0]
        self._fresh, self._wears = True, False
        # What has reached the last function, if it cannot be made again.
        self._last_arguments: list[Any] = []
        # What the last function has left, if those are objects.
        self.objects: list[Any] = []

    def run(self, count: int) -> bool:
        """Run the first `count` functions, and say whether the job may go on."""
        began = perf_counter_ns()
        for function in self._functions[:count]:
            self._add_turn(function)
        args = self._functions[0].function.intake.take(read_batch(self._batch.args))
        values = self._turns[0].begin(args, self._batch.row_count)
        self._inform_turns()
        if self._can_rerun:
            with quick_json():  # These functions cannot change json meanwhile.
                shares = self._run_by_function(islice(values, TIMED_ROWS))
                self._run_by_row(values)
        else:
            shares = self._run_by_function(values)
        self._finish()
        took = perf_counter_ns() - began
        for turn, share in zip(self._turns, shares):
            self._reply.spent[turn.function.function.label] += took * share // sum(shares)
        return not self._note_fatal()

    def _add_turn(self, function: RowFunction) -> None:
        copies = self._gets_copies(function)
        makes_objects = function.makes_objects and not (function is self._functions[-1] and self._batch.spell)
        before = self._turns[-1] if self._turns else None
        applied = self._reply.applied.add()
        copies_results = self._copies_results(function)
        turn = Turn(
            function, applied, before, copies=copies, copies_results=copies_results, makes_objects=makes_objects
        )
        self._turns.append(turn)
        if makes_objects:
            own_results = (self._fresh or copies) and function.role == "map" and not function.effects.shares
            self._fresh = own_results or copies_results
            self._wears |= function.results_wear
            self._maker = function

    def _copies_results(self, function: RowFunction) -> bool:
        """Whether its own later work, or another function's, may change a value that it has given."""
        effects = function.effects
        is_exposed = effects.shares and any(other.effects.changes_globals for other in self._functions)
        return effects.changes_state or effects.reuses or is_exposed

    def _gets_copies(self, function: RowFunction) -> bool:
        """A map may change its argument, if nothing else can reach that and it can be made again for a message."""
        if function.effects.changes_state:  # It may keep the value, and change it later.
            return True
        is_last_reader = function.role in ("map", "flat_map") and self._fresh and self._can_rerun
        return (function.effects.changes_argument or self._wears) and not is_last_reader

    def _inform_turns(self) -> None:
        for turn in self._turns:
            if turn.function.takes_time and self._batch.times:
                turn.give_times(list(self._batch.times))
            if status.tracing:
                turn.trace(is_rerun=self._is_rerun)

    def _working(self) -> list[Turn]:
        """Those before a fatal failure go on, since separate stages would meet any of theirs first."""
        return self._turns[: next((at for at, turn in enumerate(self._turns) if turn.fatal), None)]

    def _run_by_function(self, values: Iterator[Any]) -> list[int]:
        """Effects come in the order that separate stages would give them. Return the time that each function took."""
        objects: list[Any] = []
        shares = []
        for turn in self._turns:
            began = perf_counter_ns()
            if not self._can_rerun:
                self._last_arguments = objects
                if turn.function.role == "time" and turn.function.rejects:
                    _keep_for_messages(turn, objects)
            objects = list(turn.flow(values))
            values = iter(objects)
            shares.append(perf_counter_ns() - began + 1)
            if turn.fatal:
                return shares
        self._collect(values)
        return shares

    def _run_by_row(self, values: Iterator[Any]) -> None:
        """A row's objects stay in the processor's cache throughout, and the next row uses their memory again."""
        flows = []
        for turn in self._working():
            values = turn.flow(values)
            flows.append(values)
        if len(flows) == len(self._turns):
            self._collect(values)
        for flow in reversed(flows):
            deque(flow, 0)

    def _collect(self, values: Iterator[Any]) -> None:
        if self._gives_objects():
            self.objects = self._collector.add(values)

    def _gives_objects(self) -> bool:
        makers = [turn for turn in self._turns if turn.function.role in ("map", "flat_map")]
        return bool(makers) and makers[-1].makes_objects

    def _finish(self) -> None:
        for turn in self._working():
            turn.finish()
        if len(self._working()) < len(self._functions) or not self._gives_objects():
            return
        if self._batch.spell:
            cells = self._serialise_each(exact_cell)
            self._reply.main.record = write_batch([build_array(cells, pa.binary())])
        elif self._batch.pack:
            packs = self._packs()
            if not all(packs) and not self._can_rerun:
                self._serialise_each(save)
                packs = self._packs()
            self._reply.packed.extend(packs)

    def _note_fatal(self) -> bool:
        for place, turn in enumerate(self._turns):
            if turn.fatal is not None:
                turn.applied.fatal.CopyFrom(describe_failure(turn.fatal))
                if turn.fatal.position >= 0:
                    turn.applied.fatal_row = next(islice(turn.roots(), turn.fatal.position, None))
                del self._reply.applied[place + 1 :]
                return True
        self._reply.digest = _digest(self._reply.applied)
        self._reply.fresh, self._reply.wears = self._fresh, self._wears
        return False

    def _packs(self) -> list[bytes]:
        objects, size = self.objects, self._batch.pack
        rows = iter(objects)
        return [_packed(like(objects, islice(rows, size))) for _ in range(0, len(objects), size)]

    def _serialise_each(self, serialise: Callable[[Any], Any]) -> list[Any]:
        """A value that cannot be serialised fails its row, in the name of the map that made it."""
        serialised = []
        for value in self.objects:
            try:
                serialised.append(serialise(value))
            except BaseException as error:
                serialised.append(error)
        faults = [(at, error) for at, error in enumerate(serialised) if issubclass(type(error), BaseException)]
        if not faults:
            return serialised
        turn = self._turns[-1]
        rows = list(turn.sources())
        errors = {rows[at]: error for at, error in reversed(faults)}
        for row in sorted(errors):
            turn.fail(self._maker.blame(errors[row], row))
            if self._last_arguments:
                turn.show(row, self._last_arguments[row])
        turn.applied.failures.sort(key=lambda failure: failure.position)
        kept = [row not in errors for row in rows]
        if turn.function.role == "flat_map":
            turn.applied.rows.origins = array.array("I", compress(rows, kept)).tobytes()
        self.objects = list(compress(self.objects, kept))
        return list(compress(serialised, kept))


def _keep_for_messages(turn: Turn, arguments: list[Any]) -> None:
    turn.applied.arguments = _packed(arguments) if arguments else b""
    if not turn.applied.arguments:
        for row, value in enumerate(arguments):
            turn.show(row, value)


def _packed(objects: list[Any]) -> bytes:
    try:
        return save(objects)
    except BaseException:
        return b""


def _digest(all_applied: Sequence[pb.Applied]) -> int:
    digest = 0
    for applied in all_applied:
        failed = repr([failure.position for failure in applied.failures]).encode()
        for part in (applied.rows.record, applied.rows.origins, applied.verdicts, failed):
            digest = zlib.crc32(part, digest)
    return digest
