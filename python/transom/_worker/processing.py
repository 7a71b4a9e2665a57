"""Applies steps to a keyed process function: its rows in turn, and its timers as they come due among them."""

from __future__ import annotations

import array
import itertools
import time
from collections.abc import Iterable
from functools import partial
from types import GeneratorType
from typing import Any

from transom._worker import status
from transom._worker import worker_pb2 as pb
from transom._worker.columns import read_batch, uint32s, values_of, write_type
from transom._worker.failures import Failed, Misuse, blame, calling, describe_failure, forget_traceback, reason
from transom._worker.intake import with_floats
from transom._worker.keytimers import GREATEST_TIME, LEAST_TIME, SLOT_MASK, KeyTimers, last_until, rank_of
from transom._worker.processcontext import ProcessContext
from transom._worker.processmethods import RowMethod, find_function, result_column
from transom._worker.results import Output, ResultColumn, rows_of, write_outputs
from transom._worker.timerchain import Chain
from transom.functions import OutputTag
from transom.process import TimeDomain

_FIELDS_OF_FIRED = 5
_FIRST_TIMER = last_until(LEAST_TIME, 0)


class _CutShort(Exception):
    """The reply has the failure that ends the step."""


class Processing:
    def __init__(self, request: pb.OpenProcess, reply: pb.Reply) -> None:
        self._request = request
        self._function = function = find_function(request)
        self.functions = [function]
        places = range(len(request.inputs))
        self._methods = [RowMethod(function, request, place, reply.inputs.add()) for place in places]
        sides = {name: Output(ResultColumn(None, chained=True)) for name in request.side_outputs}
        self._context = ProcessContext(Output(result_column(function, request)), sides)
        self._outputs = [self._context.main, *sides.values()]
        # The slots that have changed with no row, since the host last asked for those.
        self._unsaved: set[int] = set()
        # The chain of the latest steps, if those were portions.
        self._portions: Chain | None = None
        function.open(self._context.store)
        self._on_timer = function.object.on_timer if function.has("on_timer") else lambda _time, _context: None
        reply.types.add(declared=write_type(self._context.main.column.type))
        reply.pins = function.effects(None, ["on_timer", self._methods[-1].name]).changes_globals

    def step(self, step: pb.Step, reply: pb.Reply) -> None:
        calls, context = step.calls, self._context
        slots = uint32s(calls.slots)
        self._begin(step, reply, len(slots))
        began = time.perf_counter_ns()
        try:
            if step.now != LEAST_TIME:  # Such a step only opens restored keys.
                self._fire_due(context.by_clock, TimeDomain.PROCESSING_TIME, step.now)
            if calls.portion_count:
                self._fire_portion(calls)
            if slots:
                self._take_rows(step, slots)
            self._advance(len(context.watermarks) - 1)
        except _CutShort:
            return
        finally:
            reply.processed.fired = self._fired.tobytes()
        reply.spent[self._function.label] = time.perf_counter_ns() - began
        self._conclude(reply, {*slots, *calls.opened, *self._touched})

    def _begin(self, step: pb.Step, reply: pb.Reply, rows: int) -> None:
        calls, context = step.calls, self._context
        context.reserve(step.slot_count)
        for slot in calls.freed:
            context.free(slot)
        columns = values_of(with_floats(read_batch(calls.keys), self._request.float_keys))
        context.open(calls.opened, self._function.keys(columns))
        context.now, context.watermarks, context.passed = step.now, array.array("q", calls.watermarks).tolist(), 0
        if not calls.portion_count:
            self._portions = None
        for output in self._outputs:
            output.reset()
        self._processed, self._rows, self._fired = reply.processed, rows, array.array("q")
        context.store.drop(None)  # What open has written belongs to no key.
        self._touched: set[int] = set(context.store.expire())

    def _take_rows(self, step: pb.Step, slots: Iterable[int]) -> None:
        calls, context = step.calls, self._context
        method, store, timers = self._methods[calls.input], context.store, context.by_watermark
        call, values, watermarks = method.call, method.values(read_batch(step.args)), context.watermarks
        no_time = None if self._function.parcel is None else LEAST_TIME  # A script gets what PyFlink gives.
        times: Iterable[int | None] = array.array("q", calls.times) if calls.times else itertools.repeat(no_time)
        first_order, rows = calls.first_order, uint32s(calls.rows)
        label, is_traced = self._function.label, status.tracing
        for number, (slot, row_time, passed, row) in enumerate(zip(slots, times, uint32s(calls.passed), rows)):
            if watermarks[passed] >= timers.earliest:
                self._advance(passed)
            store.scope = slot
            context.call, context.time = number, row_time
            context.passed, context.order = passed, first_order + row
            if is_traced:
                status.announce(label, number)
            try:
                results = call(next(values), context)
                if results is not None:
                    self._collect(results)
            except BaseException as error:
                self._fail(blame(error, label, method.name, number))

    def _advance(self, to: int) -> None:
        """Take the watermarks up to an index."""
        context = self._context
        while context.passed < to:
            context.passed += 1
            if context.watermarks[context.passed] >= context.by_watermark.earliest:
                self._fire_due(context.by_watermark, TimeDomain.EVENT_TIME, context.watermarks[context.passed])

    def _fire_due(self, timers: KeyTimers, domain: TimeDomain, now: int) -> None:
        self._fire(iter(partial(timers.take, last_until(now)), None), domain, Chain(self._request, timers.count))

    def _fire_portion(self, calls: pb.Calls) -> None:
        context, until = self._context, calls.portion_until
        context.passed = 1
        chain = self._portions = self._portions or Chain(self._request, context.by_watermark.count)
        before = chain.fired
        due = iter(partial(context.by_watermark.take, last_until(until.time, until.order)), None)
        reached = self._fire(itertools.islice(due, calls.portion_count), TimeDomain.EVENT_TIME, chain)
        self._processed.reached.time, self._processed.reached.order = rank_of(reached)
        self._processed.is_full = chain.fired - before == calls.portion_count

    def _fire(self, due: Iterable[int], domain: TimeDomain, chain: Chain) -> int:
        """Call the function for each timer, those that it sets meanwhile included, and return the greatest."""
        context, label = self._context, self._function.label
        context.domain = domain
        reached = _FIRST_TIMER
        for timer in due:
            reached = max(reached, timer)
            context.store.scope = slot = timer & SLOT_MASK
            context.time, context.order = rank_of(timer)
            context.call = number = self._rows + len(self._fired) // _FIELDS_OF_FIRED
            self._touched.add(slot)
            status.announce(label, -1)
            failed, objection = None, chain.objection()
            try:
                if objection:
                    raise Misuse(objection)
                self._collect(self._on_timer(context.time, context))
            except BaseException as error:
                failed = blame(error, label, "on_timer", number)
            chain.fired += 1
            if failed is not None or any(output.firings[-1:] == [number] for output in self._outputs):
                self._fired.extend((context.passed, slot, context.time, *rank_of(reached)))
            if failed is not None:
                self._fail(failed, is_fatal=bool(objection))
        return reached

    def _collect(self, results: Any) -> None:
        context = self._context
        for item in results if type(results) is GeneratorType else rows_of(results):
            if type(item) is tuple and len(item) == 2 and isinstance(item[0], OutputTag):
                context.output(*item)
            else:
                context.main.write(item, context.call)

    def _fail(self, failed: Failed, *, is_fatal: bool = False) -> None:
        if is_fatal or not self._request.rejects or not issubclass(type(failed.error), Exception):
            self._processed.fatal.CopyFrom(describe_failure(failed))
            raise _CutShort
        self._processed.failures.add(
            function=failed.function, method=failed.method, position=failed.position, message=reason(failed)
        )
        forget_traceback(failed.error)
        for output in self._outputs:
            output.take_back(failed.position)

    def _conclude(self, reply: pb.Reply, changed: set[int]) -> None:
        context, processed = self._context, reply.processed
        write_outputs(reply.main, [context.main])
        for name, side in context.sides.items():
            if side.firings:
                write_outputs(reply.side[name], [side])
        self._unsaved |= self._touched
        processed.touched = array.array("I", self._touched).tobytes()
        processed.emptied = array.array("I", context.empty_among(changed)).tobytes()
        processed.clock_timers = context.by_clock.count
        processed.live = len(context.store._cells) + context.by_watermark.count + context.by_clock.count
        processed.next_by_clock = min(context.by_clock.earliest, GREATEST_TIME)

    def take_snapshot(self, request: pb.TakeSnapshot, reply: pb.Reply) -> None:
        began, snapshot = time.perf_counter_ns(), reply.snapshot
        if request.and_others:
            snapshot.others.extend(self._unsaved.difference(request.slots))
            self._unsaved.clear()
        snapshot.windows.SetInParent()
        with calling(self._function.label, "saving its state"):
            for slot in itertools.chain(request.slots, snapshot.others):
                snapshot.windows.blobs.append(self._context.save(slot))
        reply.spent["saving state"] = time.perf_counter_ns() - began

    def restore(self, request: pb.Restore, _: pb.Reply) -> None:
        self._context.reserve(max(request.slots, default=-1) + 1)
        with calling(self._function.label, "restoring its state"):
            for slot, blob in zip(request.slots, request.snapshot.windows.blobs):
                self._context.load(slot, blob)

    def close(self, _: pb.Close, __: pb.Reply) -> None:
        self._function.close()
