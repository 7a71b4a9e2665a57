"""Tells a trigger what has happened to the windows of one shard, and gives the host its decisions."""

from __future__ import annotations

import array
import time
from collections.abc import Iterator
from typing import Any

from transom._effects import survey
from transom._worker import status
from transom._worker import worker_pb2 as pb
from transom._worker.columns import read_batch, read_schema, uint32s
from transom._worker.failures import Failed, Misuse, Refusal, blame, calling, describe_failure
from transom._worker.functions import UserFunction
from transom._worker.triggercontext import TriggerContext
from transom._worker.triggertimers import BEGINNING_OF_TIME, LiveWindow, Timer, TimerQueue
from transom.functions import overrides
from transom.triggers import PurgingTrigger, TriggerResult

# The kinds of event, the causes of a decision and its actions, as in the Go package remote.
_ROW, _SAME_ROW, _OPEN, _ABSORB, _GROW, _ADVANCE, _TICK = range(7)
_BY_ROW, _BY_WATERMARK, _BY_CLOCK = range(3)
_FIRE, _PURGE, _DROP, _FAIL = 1, 2, 4, 8

# By domain.
_TIMER_METHODS = ("on_event_time", "on_processing_time")
# A reply ends after so many timers, and sooner in a chain, so that the host sees one that has no end.
_TIMERS_PER_REPLY, _CHAINED_WEIGHT = 1 << 14, 16


class Triggering:
    def __init__(self, request: pb.OpenTrigger, reply: pb.Reply) -> None:
        self._function = function = UserFunction(request.function, request.code, ["on_element"], plain=False)
        self.functions = [function]
        self._trigger, self._label = function.object, function.label
        self._context = TriggerContext(request, function.metrics)
        self._check_methods(request.windows == pb.OpenAggregate.SESSION)
        inner = self._trigger
        while type(inner) is PurgingTrigger:
            inner = inner.nested_trigger
        reply.pins = _may_change_globals(inner)
        function.call = getattr(inner, "on_element", function.call)  # Its annotation gives the rows their shape.
        args = read_schema(request.args)
        self._read = function.reader(args)
        function.intake.connect(args, range(len(args)), request.float_columns, reply)
        self._hears_drops = overrides(inner, _TIMER_METHODS[self._context.drop_domain])
        # The rest of the latest story.
        self._rest: Iterator[bool] = iter(())
        self._decisions = array.array("q")
        self._changed: set[int] = set()
        self._rung = self._first_order = 0

    def _check_methods(self, merges: bool) -> None:
        function = self._function
        parameters = {"on_element": 4, "on_event_time": 3, "on_processing_time": 3, "on_merge": 2, "clear": 2}
        for method, count in parameters.items():
            if function.has(method):
                function.require_arguments(getattr(self._trigger, method), count)
        if not merges:
            return
        with calling(self._label, "can_merge"):
            if not (function.has("can_merge") and self._trigger.can_merge()):
                advice = "define on_merge(), and a can_merge() that returns True"
                raise Refusal(self._label, f"sessions merge, and this trigger cannot; {advice}")

    def story(self, story: pb.Story, reply: pb.Reply) -> None:
        began, verdicts, context = time.perf_counter_ns(), reply.verdicts, self._context
        try:
            if story.kinds:
                for _ in self._rest:  # It has some only in the replay of a trigger that does not repeat itself.
                    pass
                self._rest = self._follow(story)
            verdicts.more = next(self._rest, False)
        except Failed as failed:
            self._decisions[-1] = _FAIL
            verdicts.failure.CopyFrom(describe_failure(failed))
        if not verdicts.more:
            self._report_changes(verdicts)
        verdicts.decisions = self._decisions.tobytes()
        del self._decisions[:]
        self._rung = 0
        verdicts.timers = context.timer_count
        verdicts.next_by_watermark = context.by_watermark.next_time()
        verdicts.next_by_clock = context.by_clock.next_time()
        reply.spent[self._label] = time.perf_counter_ns() - began

    def _report_changes(self, verdicts: pb.Verdicts) -> None:
        """Also forgets the global windows that are just as a new one would be."""
        context = self._context
        self._changed.update(window.slot for window in context.store.expire())
        verdicts.changed.extend(self._changed)
        if context.is_global:
            for slot in self._changed:
                window = context.windows.get(slot)
                if window is not None and context.is_blank(window):
                    context.forget(window)
                    verdicts.blank.append(slot)
        self._changed.clear()

    def _follow(self, story: pb.Story) -> Iterator[bool]:
        """Yields whenever a reply is full. The last decision before a failure stands for the call that failed."""
        context, on_element, decide = self._context, self._trigger.on_element, self._decisions.extend
        windows, store, is_global, hears_drops = context.windows, context.store, context.is_global, self._hears_drops
        by_watermark, by_clock = context.by_watermark.heap, context.by_clock.heap
        context.watermark, context.now = story.watermark, story.now
        first_order = self._first_order = story.first_order
        now, bounds = story.now, iter(story.bounds)
        elements, element = self._elements(story.args), None
        absorbed: list[LiveWindow] = []
        kinds, slots = story.kinds, uint32s(story.slots)
        self._changed.update(slot for slot, kind in zip(slots, kinds) if kind < _ADVANCE)
        events = zip(kinds, uint32s(story.positions), slots, array.array("q", story.values))
        for kind, position, slot, value in events:
            if status.tracing:
                status.announce(self._label, position)
            if kind <= _SAME_ROW:
                # With no timers its order cannot show, so it need not matter whether it was forgotten in between.
                if is_global and slot not in windows:
                    context.open_window(slot, 0, 0, first_order + position)
                elif is_global and not windows[slot].has_timers:
                    windows[slot].order = first_order + position
                store.scope = window = windows[slot]
                try:
                    if kind == _ROW:
                        element = next(elements)
                    result = on_element(element, value, window.bounds, context)
                    if result is not TriggerResult.CONTINUE:
                        decide((position, BEGINNING_OF_TIME, 0, slot, value, _BY_ROW, False, _action_of(result)))
                except BaseException as error:
                    decide((position, BEGINNING_OF_TIME, 0, slot, value, _BY_ROW, False, _FAIL))
                    raise blame(error, self._label, "on_element") from None
                if hears_drops:
                    window.hears_drop = True
                if by_clock and by_clock[0][0] <= now:
                    yield from self._ring(context.by_clock, now, position, at_once=True)
            elif kind == _ADVANCE:
                context.watermark = value
                if by_watermark and by_watermark[0][0] <= value:
                    yield from self._ring(context.by_watermark, value, position)
            elif kind == _OPEN:
                context.open_window(slot, next(bounds), next(bounds), first_order + position)
            elif kind == _ABSORB:
                absorbed.append(windows.pop(value))
                self._changed.add(value)
            elif kind == _GROW:
                self._merge([windows.pop(slot), *absorbed], next(bounds), next(bounds), position)
                absorbed.clear()
            else:
                yield from self._ring(context.by_clock, now, position)

    def _elements(self, args: bytes) -> Iterator[Any]:
        """A failure to read them comes with the first."""
        yield from self._read(self._function.intake.take(read_batch(args)))

    def _merge(self, merged: list[LiveWindow], start: int, end: int, position: int) -> None:
        context, slot, method = self._context, merged[0].slot, "on_merge"
        context.store.scope = window = context.open_window(slot, start, end, min(each.order for each in merged))
        try:
            context.merged = merged
            self._call(method, window.bounds)
            context.merged, method = (), "clear"
            for earlier in merged:
                self._clear(earlier)
        except BaseException as error:
            self._decisions.extend((position, BEGINNING_OF_TIME, 0, slot, 0, _BY_ROW, False, _FAIL))
            raise blame(error, self._label, method) from None

    def _clear(self, window: LiveWindow) -> None:
        self._context.store.scope = window
        self._call("clear", window.bounds)
        self._context.forget(window)

    def _call(self, method: str, bounds: Any) -> None:
        """A trigger that does not extend Trigger may lack the method."""
        call = getattr(self._trigger, method, None)
        if call is not None:
            call(bounds, self._context)

    def _ring(self, queue: TimerQueue, now: int, position: int, *, at_once: bool = False) -> Iterator[bool]:
        """With `at_once`, the last call has set them for times already past, and no other shard's come between."""
        context = self._context
        context.occasion = self._first_order + position
        cause = _BY_CLOCK if queue is context.by_clock else _BY_WATERMARK
        while (timer := queue.take(now)) is not None:
            due, order, _, slot, set_on = timer
            rank, is_chained = BEGINNING_OF_TIME if at_once else due, set_on == context.occasion
            self._changed.add(slot)
            self._decisions.extend((position, rank, order, slot, due, cause, is_chained, 0))
            self._decisions[-1] = self._attend(timer)
            self._rung += _CHAINED_WEIGHT if is_chained else 1
            if self._rung >= _TIMERS_PER_REPLY:
                yield True
            if cause == _BY_WATERMARK and context.by_clock.heap and context.by_clock.heap[0][0] <= context.now:
                yield from self._ring(context.by_clock, context.now, position, at_once=True)

    def _attend(self, timer: Timer) -> int:
        """Ring a timer, and return the action."""
        context, (due, _, domain, slot, _) = self._context, timer
        context.store.scope = window = context.windows[slot]
        drops = due == window.dropped_at and domain == context.drop_domain
        method, action = _TIMER_METHODS[domain], 0
        try:
            if window.hears_drop or not drops:
                action = _action_of(getattr(self._trigger, method)(due, window.bounds, context))
            if drops:
                method = "clear"
                self._clear(window)
        except BaseException as error:
            raise blame(error, self._label, method) from None
        return action | _DROP if drops else action

    def take_snapshot(self, request: pb.TakeSnapshot, reply: pb.Reply) -> None:
        reply.snapshot.SetInParent()
        with calling(self._label, "saving its state"):
            reply.snapshot.windows.blobs.extend([self._context.save_window(slot) for slot in request.slots])

    def restore(self, request: pb.Restore, _: pb.Reply) -> None:
        with calling(self._label, "restoring its state"):
            for slot, blob in zip(request.slots, request.snapshot.windows.blobs):
                self._context.load_window(slot, blob)

    def close(self, _: pb.Close, __: pb.Reply) -> None:
        """A trigger has no open or close."""


def _may_change_globals(trigger: object) -> bool:
    """The survey cannot see into the package's own methods, which change none."""
    methods = [getattr(trigger, name, None) for name in ("on_element", *_TIMER_METHODS, "on_merge", "clear")]
    own = [method for method in methods if method and getattr(method, "__module__", "") != PurgingTrigger.__module__]
    return any(survey(method, trigger, argument=None, folds=False).changes_globals for method in own)


def _action_of(result: Any) -> int:
    if type(result) is not TriggerResult:
        returned = "None" if result is None else f"a {type(result).__name__}"
        raise Misuse(f"it returned {returned}; return a TriggerResult, such as TriggerResult.CONTINUE")
    fires, purges = result.value
    return fires * _FIRE | purges * _PURGE
