"""One pass of neighbouring row functions over a batch, with the values between them as live objects.

A function behaves as if it had its own copy of each value, and is given one unless it could not tell.
"""

from __future__ import annotations

import time
import zlib
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import pyarrow as pa

from transom._worker import worker_pb2 as pb
from transom._worker.columns import ObjectBatch, read_batch, uint32s, write_batch
from transom._worker.dynamic import any_text, exact_cell
from transom._worker.failures import Failed, describe_failure
from transom._worker.pickling import duplicate, save
from transom._worker.projection import like, project
from transom._worker.results import build_array
from transom._worker.rowfunction import RowFunction, Rows


class Pass:
    def __init__(self, functions: Sequence[RowFunction], batch: pb.Batch, reply: pb.Reply, *, is_rerun: bool) -> None:
        self._functions, self._batch, self._reply = functions, batch, reply
        self._can_rerun = not any(function.effects.acts for function in functions)
        # The latest map's values that are left, or None before the first.
        self.objects: list[Any] | None = None
        self._maker = functions[0]
        self._fresh = True
        # A rerun serves a step, whose positions are not rows of this batch.
        self._places = (lambda: [-1] * len(self._roots())) if is_rerun else self._roots

    def run(self, count: int) -> bool:
        """Run the first `count` functions, and say whether the job may go on."""
        for function in self._functions[:count]:
            began = time.perf_counter_ns()
            applied = self._reply.applied.add()
            arguments = self.objects
            try:
                self._apply(function, applied)
            except Failed as failed:
                self._note_fatal(failed, function, arguments)
                return False
            finally:
                self._reply.spent[function.function.label] += time.perf_counter_ns() - began
        self._reply.digest = _digest(self._reply.applied)
        self._reply.fresh = self._fresh
        return True

    def _apply(self, function: RowFunction, applied: pb.Applied) -> None:
        arguments, is_last = self.objects, function is self._functions[-1]
        rows = self._rows(function, applied)
        if function.makes_objects and not (is_last and self._batch.spell):
            self._fresh = self._stays_fresh(function)
            self._maker = function
            values: list[Any] | None = function.make_objects(rows, applied)
        else:
            cells = function.make_column(rows, applied)
            values = None if function.role in ("map", "flat_map") else arguments
            if arguments is not None and function.role == "time" and None in cells:
                self._show(function, arguments, [row for row, cell in enumerate(cells) if cell is None])
        self.objects = values
        if values is not None:
            self.objects = _survivors(values, function, applied)
            if is_last:
                self._hand_over(function, applied)
        if arguments is not None:
            self._show(function, arguments, [failure.position for failure in applied.failures])

    def _rows(self, function: RowFunction, applied: pb.Applied) -> Rows:
        batch, objects = self._batch, self.objects
        if objects is None:
            rows = Rows(function.function.intake.take(read_batch(batch.args)), batch.row_count, self._places)
        else:
            values = map(duplicate, objects) if self._gets_copies(function) else objects
            rows = Rows(ObjectBatch(values), len(objects), self._places)
            if function.role == "time" and function.rejects and not self._can_rerun:
                applied.arguments = _packed(objects)
        if function.takes_time and batch.times:
            rows.times = map(list(batch.times).__getitem__, self._roots())
        return rows

    def _gets_copies(self, function: RowFunction) -> bool:
        """A map may change its argument, if nothing else can reach that and it can be made again for a message."""
        if function.effects.changes_state:  # It may keep the value, and change it later.
            return True
        is_last_reader = function.role in ("map", "flat_map") and self._fresh and self._can_rerun
        return function.effects.changes_argument and not is_last_reader

    def _stays_fresh(self, function: RowFunction) -> bool:
        if function.changes_results:  # Each is copied.
            return True
        own_arguments = self._fresh or self._gets_copies(function)
        return own_arguments and function.role == "map" and not function.effects.shares

    def _roots(self) -> list[int]:
        """For each row that reaches the function at work, the row of the batch that it came from."""
        roots = list(range(self._batch.row_count))
        for function, applied in zip(self._functions, self._reply.applied[:-1]):
            if function.role == "flat_map":
                roots = [roots[parent] for parent in uint32s(applied.rows.origins)]
            roots = _survivors(roots, function, applied)
        return roots

    def _show(self, function: RowFunction, arguments: list[Any], rows: list[int]) -> None:
        if self._gets_copies(function) or not function.effects.changes_argument:
            for row in rows:
                self._reply.applied[-1].shown[row] = shown(arguments[row])

    def _note_fatal(self, failed: Failed, function: RowFunction, arguments: list[Any] | None) -> None:
        applied = self._reply.applied[-1]
        applied.fatal.CopyFrom(describe_failure(failed))
        if failed.position >= 0:
            applied.fatal_row = self._roots()[failed.position]
            if arguments is not None:
                self._show(function, arguments, [failed.position])

    def _hand_over(self, function: RowFunction, applied: pb.Applied) -> None:
        """Serialise what the last function has left, as far as the host asks."""
        if self._batch.spell:
            cells = self._serialise_each(exact_cell, function, applied)
            self._reply.main.record = write_batch([build_array(cells, pa.binary())])
            return
        if self._batch.fields and self.objects:
            self.objects = project(self.objects, self._batch.fields)
        if self._batch.pack:
            packs = self._packs()
            if not all(packs) and not self._can_rerun:
                self._serialise_each(save, function, applied)
                packs = self._packs()
            self._reply.packed.extend(packs)

    def _packs(self) -> list[bytes]:
        objects, size = self.objects or [], self._batch.pack
        return [_packed(like(objects, objects[first : first + size])) for first in range(0, len(objects), size)]

    def _serialise_each(self, serialise: Callable[[Any], Any], function: RowFunction, applied: pb.Applied) -> list[Any]:
        """A value that cannot be serialised fails its row, in the name of the map that made it."""
        objects, serialised = self.objects or [], []
        for value in objects:
            try:
                serialised.append(serialise(value))
            except BaseException as error:
                serialised.append(error)
        faults = [(at, error) for at, error in enumerate(serialised) if issubclass(type(error), BaseException)]
        if not faults:
            return serialised
        is_flat = function.role == "flat_map"
        rows = uint32s(applied.rows.origins) if is_flat else _survivors(self._numbers(), function, applied)
        errors = {rows[at]: error for at, error in reversed(faults)}
        for row in sorted(errors):
            function.fail(self._maker.blame(errors[row], row), applied)
        applied.failures.sort(key=lambda failure: failure.position)
        kept = [row not in errors for row in rows]
        if is_flat:
            applied.rows.origins = b"".join(row.to_bytes(4, "little") for row in compress(rows, kept))
        self.objects = list(compress(objects, kept))
        return list(compress(serialised, kept))

    def _numbers(self) -> list[int]:
        return list(range(len(self._roots())))


def _survivors(values: list[Any], function: RowFunction, applied: pb.Applied) -> list[Any]:
    """Those of a function's rows, or of a flat map's results, that go on."""
    if function.role == "flat_map" or not (applied.failures or function.role == "filter"):
        return values
    kept = bytearray(applied.verdicts) if function.role == "filter" else bytearray(b"\1") * len(values)
    for failure in applied.failures:
        kept[failure.position] = False
    return list(compress(values, kept))


def _packed(objects: list[Any]) -> bytes:
    try:
        return save(objects)
    except BaseException:
        return b""


def shown(value: Any) -> bytes:
    """A value's JSON, for a message."""
    try:
        return any_text(value)
    except BaseException:
        return any_text(f"a {type(value).__name__}")


def _digest(all_applied: Sequence[pb.Applied]) -> int:
    digest = 0
    for applied in all_applied:
        failed = repr([failure.position for failure in applied.failures]).encode()
        for part in (applied.rows.record, applied.rows.origins, applied.verdicts, failed):
            digest = zlib.crc32(part, digest)
    return digest
