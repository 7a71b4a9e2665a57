"""Applies steps to the aggregates and the window function of one operator."""

from __future__ import annotations

import array
import time
from collections.abc import Iterator
from functools import partial
from itertools import chain, compress
from operator import itemgetter

import pyarrow as pa

from transom._worker import status
from transom._worker import worker_pb2 as pb
from transom._worker.accumulators import Accumulators, RowLists, StreamAccumulators, TableAccumulators
from transom._worker.columns import is_dynamic, read_batch, read_schema, uint32s, write_type
from transom._worker.failures import Failed, Refusal, blame, calling
from transom._worker.loans import Loan, fields_needed
from transom._worker.operations import (
    ADD,
    ADOPT,
    CLEAR,
    EMIT,
    FREE,
    MERGE,
    MERGE_COPY,
    RETRACT,
    Operation,
    Stretch,
    count_rows,
    method_of,
)
from transom._worker.pickling import load
from transom._worker.results import Output, write_outputs
from transom._worker.sampling import first_difference
from transom._worker.saving import save_accumulator, slot_state
from transom._worker.spreading import Spreading
from transom._worker.styles import accumulators_for
from transom._worker.tolerance import SPOILED_BLOB, SPOILED_ROWS, Tolerance, keep_common_firings
from transom._worker.trials import undone
from transom._worker.vetting import unreadable
from transom._worker.windowing import WindowCall

_UPDATES, _IS_EMIT = bytes((ADD, RETRACT, EMIT)), bytes(op == EMIT for op in range(256))
_CACHED_SLOTS, _LOOKAHEAD = 100_000, 1024
_LONG_TEXT = 64


class _Call:
    def __init__(self, name: str, columns: list[int], state: Accumulators, output: Output) -> None:
        self.name, self.columns, self.state, self.output = name, columns, state, output
        self.tolerance: Tolerance | None = None
        self.spoiled: set[int] = set()

    def restore(self, slot: int, accumulator: object, *, is_spoiled: bool) -> None:
        """With no tolerance, the host keeps operations from a spoiled slot."""
        self.state.slots[slot] = accumulator
        if is_spoiled and self.tolerance is not None:
            self.spoiled.add(slot)


class Aggregation:
    def __init__(self, request: pb.OpenAggregate, reply: pb.Reply) -> None:
        self._args = args = read_schema(request.args)
        self._sole = request.sole or not request.calls
        self._window = WindowCall(request) if request.HasField("window_function") else None
        self._calls = [self._prepare(call, request, args) for call in request.calls]
        self.functions = [call.state.function for call in self._calls]
        for function in self.functions:
            function.open()
        if self._window is not None:
            self.functions.append(self._window.function)
            self._window.open()
            if not self._calls:
                function = self._window.function
                rows = RowLists(function, function.reader(args, self._window.inputs_position, members=True))
                self._calls.append(_Call("", list(range(len(args))), rows, self._window.main))
        for call in self._calls:
            call.state.function.intake.connect(args, call.columns, request.float_columns, reply)
            reply.types.add(declared=write_type(call.output.column.type))
            if request.tolerant:
                call.tolerance = Tolerance(call.state, call.spoiled, partial(self._perform, call))
            if request.durable and call.name:
                save_accumulator(call.state, call.state.create())
        self._is_vectorised = any(hasattr(call.state, "add_packed") for call in self._calls)
        reply.order_free = all(call.state.order_free for call in self._calls)
        if len(args) == 1 and is_dynamic(args[0]) and not request.tolerant:  # A row that is lost is reported whole.
            reply.fields = fields_needed([call.state for call in self._calls if call.columns])
        aggregates = [call.state for call in self._calls if call.name]
        spreading = Spreading(aggregates, None if self._window is None else self._window.function)
        reply.spreads, reply.pins, reply.obstacle = not spreading.obstacle, spreading.pins, spreading.obstacle
        if request.compile and request.calls:
            self._describe(reply)

    def _describe(self, reply: pb.Reply) -> None:
        from transom._worker.compiling import describe_aggregate  # A run that compiles nothing starts sooner.

        for call in self._calls:
            column = call.output.column if self._window is None else None
            reply.compiled.append(describe_aggregate(call.state, len(call.columns), column))

    def _prepare(self, call: pb.Call, request: pb.OpenAggregate, args: pa.Schema) -> _Call:
        state = accumulators_for(call, request.code, pa.schema([args.field(column) for column in call.columns]))
        if request.retracts and not state.can_retract:
            raise Refusal(state.label, "define retract(), which undoes one row", no_retract=True)
        if request.merges and not state.can_merge:
            raise Refusal(state.label, "SESSION windows need a merge method, and it has none")
        if self._window is not None:
            return _Call(call.name, list(call.columns), state, self._window.main)
        result_method = getattr(state.function.object, state.result_method, state.function.call)
        column = state.function.result_column(
            result_method, chained=request.chained, lenient=request.lenient, containers=not request.chained
        )
        return _Call(call.name, list(call.columns), state, Output(column))

    def step(self, step: pb.Step, reply: pb.Reply) -> None:
        if not step.trial:
            self._step(step, reply)
            return
        with undone(step, [(call.state, call.spoiled) for call in self._calls], self._window):
            self._step(step, reply)

    def _step(self, step: pb.Step, reply: pb.Reply) -> None:
        stretches = [(stretch.slots, stretch.ops, stretch.operands) for stretch in step.stretches]
        args: pa.RecordBatch | Loan | None
        if step.objects:
            args = Loan(step, self._args)
        else:
            args = _rows_in_order(step, stretches, share=not self._is_vectorised)
        if step.expected or step.recall:
            self._answer_aside(step, args, reply)
            return
        self._adopted = step.adopted
        if self._window is not None:
            self._window.begin(step)
        for call in self._calls:
            began = time.perf_counter_ns()
            call.output.reset()
            call.state.reserve(step.slot_count)
            if call.tolerance is None or step.trial:
                call.state.begin(self._arguments(call, args))
                self._run(call, stretches)
            else:
                call.tolerance.run(self._arguments(call, args), stretches, reply)
            reply.spent[call.state.label] += time.perf_counter_ns() - began
        if self._calls[0].tolerance is not None:
            keep_common_firings([call.output for call in self._calls])
        write_outputs(reply.main, [call.output for call in self._calls])
        if self._window is None:
            return
        reply.stateful_keys = self._window.stateful_keys
        for name, side in self._window.sides.items():
            if side.firings:
                write_outputs(reply.side[name], [side])

    def _arguments(self, call: _Call, args: pa.RecordBatch | Loan | None) -> pa.RecordBatch | None:
        if not isinstance(args, Loan):
            return call.state.function.intake.take(args)
        return args.arguments(call.state, is_last_reader=call is self._calls[-1]) if call.columns else None

    def _answer_aside(self, step: pb.Step, args: pa.RecordBatch | Loan | None, reply: pb.Reply) -> None:
        states = [call.state for call in self._calls]
        spoiled = {slot for slot in step.recall for call in self._calls if slot in call.spoiled}
        reply.recalled.extend(pb.SlotState() if slot in spoiled else slot_state(states, slot) for slot in step.recall)
        for place, call in enumerate(self._calls):
            found = first_difference(call.state, place, step, self._arguments(call, args))
            if found is not None:
                reply.difference.CopyFrom(found)
                return

    def _run(self, call: _Call, stretches: list[Stretch]) -> None:
        state, first = call.state, 0
        add_packed = getattr(state, "add_packed", None)
        for packed, ops, operands in stretches:
            first += len(packed) // 4
            if add_packed is not None and not ops:
                status.announce(state.label, -1)
                add_packed(packed)
                continue
            if self._window is None and ops and ops.count(FREE) == len(ops):
                state.clear_run(uint32s(packed))
                continue
            slots = iter(uint32s(packed))
            if not ops and len(state.slots) > _CACHED_SLOTS:
                slots = chain.from_iterable(_fetched_ahead(uint32s(packed), state.slots))
            if status.tracing:
                slots = status.announced(slots, state.label, first - len(packed) // 4)
            try:
                if isinstance(state, StreamAccumulators) and self._window is None and 0 < len(ops) == ops.count(EMIT):
                    self._emit_run(call, state, zip(slots, state.gather(uint32s(packed)), uint32s(operands)))
                elif ops:
                    state.before_mixed(ops.count(ADD) + ops.count(RETRACT))
                    self._run_mixed(call, slots, ops, operands)
                else:
                    state.add_run(slots)
            except BaseException as error:
                # Working out the position only now keeps a counter out of the loops.
                left = sum(1 for _ in slots)
                state.warns = False
                method = method_of(ops[-left - 1] if ops else ADD, state)
                raise blame(error, state.label, method, first - left - 1) from None

    def _emit_run(self, call: _Call, state: StreamAccumulators, emits: Iterator[tuple[int, object, int]]) -> None:
        column, get_result, keeps_none = call.output.column, state.get_result, not self._sole
        keep, note, as_is = column.cells.append, call.output.firings.append, column.as_is
        for slot, accumulator, firing in emits:
            value = state.result(slot) if accumulator is None else get_result(accumulator)
            if keeps_none or value is not None:
                keep(value if type(value) is as_is else column.capture(value))
                note(firing)

    def _run_mixed(self, call: _Call, slots: Iterator[int], ops: bytes, operands: bytes) -> None:
        state, window = call.state, self._window
        if isinstance(state, TableAccumulators) and window is None and not ops.translate(None, _UPDATES):
            call.output.firings.extend(compress(uint32s(operands), ops.translate(_IS_EMIT)))
            state.update(slots, ops, call.output.column)
        else:
            self._perform(call, zip(slots, ops, uint32s(operands)))

    def _perform(self, call: _Call, operations: Iterator[Operation]) -> None:
        state, window = call.state, self._window
        add, result, clear = state.add, state.result, state.clear
        capture, keep, note = (
            call.output.column.capture,
            call.output.column.cells.append,
            call.output.firings.append,
        )
        omits_none, place = self._sole and state.omits_none, self._calls.index(call)
        for slot, op, operand in operations:
            if op == ADD:
                add(slot)
            elif op == EMIT:
                value = result(slot)
                if value is None and omits_none:
                    continue
                if window is None:
                    keep(capture(value))
                    note(operand)
                else:
                    window.fire(slot, operand, [value] if call.name else list(value))
            elif op == FREE:
                if window is not None:
                    window.free(slot, operand)
                clear(slot)
            elif op == RETRACT:
                state.retract(slot)
            elif op == MERGE_COPY:
                state.merge_copy(slot, operand)
            elif op == MERGE:
                state.merge(slot, operand)
            elif op == CLEAR:
                clear(slot)
            elif op == ADOPT:
                state.adopt(slot, self._adopted[operand], place)
            else:
                state.reset(slot)

    def take_snapshot(self, request: pb.TakeSnapshot, reply: pb.Reply) -> None:
        began = time.perf_counter_ns()
        try:
            self._save(list(request.slots), reply.snapshot)
        except Failed:
            if self._window is not None:  # The host will not ask again.
                self._window.tracks_keys = False
            raise
        reply.spent["saving state"] = time.perf_counter_ns() - began

    def _save(self, slots: list[int], snapshot: pb.Snapshot) -> None:
        snapshot.SetInParent()
        for call in self._calls:
            call.state.reserve(max(slots, default=-1) + 1)
            accumulators = [call.state.slots[slot] for slot in slots]
            if call.name:
                snapshot.accumulators[call.name].blobs.extend(
                    SPOILED_BLOB if slot in call.spoiled else save_accumulator(call.state, each)
                    for slot, each in zip(slots, accumulators)
                )
            if self._window is not None:
                with calling(self._window.function.label, "saving its state"):
                    marked = (SPOILED_ROWS if slot in call.spoiled else each for slot, each in zip(slots, accumulators))
                    rows = [None] * len(slots) if call.name else marked
                    snapshot.windows.blobs.extend([self._window.save_window(*pair) for pair in zip(slots, rows)])
                    snapshot.keys.extend(self._window.save_changed_keys())

    def restore(self, request: pb.Restore, _: pb.Reply) -> None:
        slots, snapshot = list(request.slots), request.snapshot
        for call in self._calls:
            call.state.reserve(max(slots, default=-1) + 1)
            with calling(call.state.label, "restoring its state"):
                for slot, blob in zip(slots, snapshot.accumulators[call.name].blobs):
                    call.restore(slot, None if blob == SPOILED_BLOB else load(blob), is_spoiled=blob == SPOILED_BLOB)
                if self._window is None:
                    continue
                for slot, blob in zip(slots, snapshot.windows.blobs):
                    rows = self._window.load_window(slot, blob)
                    if not call.name:
                        call.restore(slot, rows or None, is_spoiled=rows is SPOILED_ROWS)
                self._window.load_keys(snapshot.keys)

    def export_keys(self, _: pb.ExportKeys, reply: pb.Reply) -> None:
        if self._window is not None:
            with calling(self._window.function.label, "saving its state"):
                reply.snapshot.keys.extend(self._window.save_all_keys())

    def vet(self, request: pb.Vet, reply: pb.Reply) -> None:
        call = next(call for call in self._calls if call.name == request.call)
        column = call.output.column if self._window is None else None
        reply.unreadable.extend(unreadable(call.state, request.accumulators, column))

    def close(self, _: pb.Close, __: pb.Reply) -> None:
        for function in self.functions:
            function.close()


def _fetched_ahead(slots: array.array[int], accumulators: list[object]) -> Iterator[list[int]]:
    """The slots in parts, each part's accumulators first touched together so that their cache misses overlap."""
    for start in range(0, len(slots), _LOOKAHEAD):
        part = slots[start : start + _LOOKAHEAD].tolist()
        itemgetter(*part)(accumulators)
        yield part


def _rows_in_order(step: pb.Step, stretches: list[Stretch], *, share: bool) -> pa.RecordBatch | None:
    """The arguments, with a row for each add and retract. A row in two windows so gives each its own value."""
    args, rows = read_batch(step.args), step.rows
    if args is not None and rows:
        indices = pa.Array.from_buffers(pa.uint32(), len(rows) // 4, [None, pa.py_buffer(rows)])
        return _take_sharing(args, indices) if share and len(indices) > 2 * len(args) else args.take(indices)
    return None if args is None else args.slice(step.first_row, count_rows(stretches))


def _take_sharing(args: pa.RecordBatch, indices: pa.Array) -> pa.RecordBatch:
    """`args.take`, but for long texts. Those cannot be changed, so all the windows of a row share one."""
    columns, fields = [], []
    for column, field in zip(args.columns, args.schema):
        is_text = field.type in (pa.string(), pa.binary()) and not is_dynamic(field)
        if is_text and column.nbytes >= _LONG_TEXT * len(column):
            columns.append(pa.DictionaryArray.from_arrays(indices, column))
        else:
            columns.append(column.take(indices))
        fields.append(field.with_type(columns[-1].type))
    return pa.RecordBatch.from_arrays(columns, schema=pa.schema(fields))
