"""A trigger whose decisions hang on all that it can see, so that any slip in order or state changes the results."""

import zlib

from pyflink.common import Types
from pyflink.datastream import AggregateFunction
from pyflink.datastream.state import (
    AggregatingStateDescriptor,
    ListStateDescriptor,
    MapStateDescriptor,
    ReducingStateDescriptor,
    ValueStateDescriptor,
)
from pyflink.datastream.window import CountTrigger, EventTimeTrigger, PurgingTrigger, Trigger, TriggerResult

RESULTS = [TriggerResult.FIRE] * 3 + [TriggerResult.PURGE, TriggerResult.FIRE_AND_PURGE] + [TriggerResult.CONTINUE] * 6


class Values(AggregateFunction):
    """The third fields of the rows, in ascending order."""

    def create_accumulator(self):
        return []

    def add(self, row, values):
        return [*values, row[2]]

    def get_result(self, values):
        return sorted(values)

    def merge(self, values, others):
        return values + others


class Chaotic(Trigger):
    """Takes rows of a key, a time and a value. With `chains`, timers set timers."""

    def __init__(self, chains=True):
        self.chains = chains
        self.total = ReducingStateDescriptor("total", lambda a, b: a + b, Types.LONG())
        self.times = ListStateDescriptor("times", Types.LONG())
        self.values = AggregatingStateDescriptor("values", Values(), Types.LIST(Types.LONG()))
        self.last = ValueStateDescriptor("last", Types.LONG())
        self.by_digit = MapStateDescriptor("by digit", Types.LONG(), Types.LONG())

    def roll(self, ctx, window, *more):
        state = ctx.get_partitioned_state
        seen = [
            state(self.total).get(),
            sorted(state(self.times).get()),
            state(self.values).get(),
            state(self.last).value(),
            sorted(state(self.by_digit).items()),
            window.max_timestamp(),
            ctx.get_current_watermark(),
            *more,
        ]
        return zlib.crc32(repr(seen).encode())

    def on_element(self, element, timestamp, window, ctx):
        state, value = ctx.get_partitioned_state, element[2]
        roll = self.roll(ctx, window, element[0], value, timestamp)
        state(self.total).add(value)
        state(self.times).add(timestamp)
        state(self.values).add(element)
        state(self.last).update(value)
        state(self.by_digit).put(value % 10, value)
        if roll % 3 == 0:
            ctx.register_event_time_timer(timestamp + roll // 3 % 40 - 10)
        if roll % 5 < 2:
            ctx.register_event_time_timer(timestamp // 10 * 10 + 20)
        if roll % 5 == 2:
            ctx.delete_event_time_timer(timestamp // 10 * 10 + 20)
        if roll % 7 == 0:
            ctx.register_event_time_timer(window.max_timestamp())
        if roll % 13 == 0:
            self.clear(window, ctx)
        return RESULTS[roll % len(RESULTS)]

    def on_event_time(self, time, window, ctx):
        roll = self.roll(ctx, window, time)
        ctx.get_partitioned_state(self.total).add(1)
        if self.chains and roll % 3 == 0 and time < 2**62:
            ctx.register_event_time_timer(time + roll // 3 % 16 - 3)
        return RESULTS[roll % len(RESULTS)]

    def on_processing_time(self, time, window, ctx):
        return TriggerResult.CONTINUE

    def can_merge(self):
        return True

    def on_merge(self, window, ctx):
        ctx.merge_partitioned_state(self.times)
        ctx.merge_partitioned_state(self.total)
        ctx.merge_partitioned_state(self.values)
        if self.roll(ctx, window) % 2:
            ctx.register_event_time_timer(window.max_timestamp() - 4)

    def clear(self, window, ctx):
        for descriptor in (self.total, self.times, self.values, self.last, self.by_digit):
            ctx.get_partitioned_state(descriptor).clear()


def unchained():
    """PyFlink puts off a timer that another sets for a time that is already due."""
    return Chaotic(chains=False)


class EarlyAndOnTime(EventTimeTrigger):
    """Also fires at every second row, by asking a count trigger."""

    def __init__(self):
        self.counter = CountTrigger.of(2)

    def on_element(self, element, timestamp, window, ctx):
        early = self.counter.on_element(element, timestamp, window, ctx)
        on_time = super().on_element(element, timestamp, window, ctx)
        return early if early.is_fire() else on_time

    def on_merge(self, window, ctx):
        self.counter.on_merge(window, ctx)
        super().on_merge(window, ctx)

    def clear(self, window, ctx):
        self.counter.clear(window, ctx)
        super().clear(window, ctx)


class CountOrEnd(CountTrigger):
    """Sets no timer, and fires at the one that drops the window."""

    def on_event_time(self, time, window, ctx):
        left = ctx.get_partitioned_state(self._count_state_descriptor).get() or 0
        return TriggerResult.FIRE if 0 < left < self._window_size else TriggerResult.CONTINUE


def purging_count_or_end():
    return PurgingTrigger.of(CountOrEnd(3))
