"""Small functions, each for one rule."""

import os
import signal
import time

import scripted
from pyflink.common import Time, Types
from pyflink.datastream import FilterFunction, FlatMapFunction, KeyedProcessFunction, MapFunction, TimeDomain
from pyflink.datastream.state import StateTtlConfig, ValueStateDescriptor


def counter(context):
    return context.get_state(ValueStateDescriptor("seen", Types.LONG()))


class Counting:
    def open(self, runtime_context):
        self.seen = counter(runtime_context)

    def count(self):
        self.seen.update((self.seen.value() or 0) + 1)
        return self.seen.value()


class Numbered(Counting, MapFunction):
    def map(self, row):
        if row.Order == "fail":
            raise ValueError("a bad row")
        return f"{row.Key}{self.count()}"


class EverySecond(Counting, FilterFunction):
    def filter(self, row):
        return self.count() % 2 == 0


class Repeated(Counting, FlatMapFunction):
    def flat_map(self, row):
        yield from [row.Key] * (self.count() - 1)


class Reminder(KeyedProcessFunction):
    """Counts a key's rows, which it forgets a minute after the last, and says so ten seconds after each."""

    def open(self, runtime_context):
        described = ValueStateDescriptor("seen", Types.LONG())
        described.enable_time_to_live(StateTtlConfig.new_builder(Time.minutes(1)).build())
        self.seen = runtime_context.get_state(described)

    def process_element(self, row, ctx):
        timers = ctx.timer_service()
        self.seen.update((self.seen.value() or 0) + 1)
        change = timers.delete_processing_time_timer if row.Order == "delete" else timers.register_processing_time_timer
        change(timers.current_processing_time() + 10_000)

    def on_timer(self, timestamp, ctx):
        assert ctx.time_domain() == TimeDomain.PROCESSING_TIME
        yield f"{ctx.get_current_key()} {self.seen.value()}"


class Chain(KeyedProcessFunction):
    """Sets a timer for each millisecond up to the row's number."""

    def process_element(self, row, ctx):
        self.last = row.Number
        ctx.timer_service().register_event_time_timer(1)

    def on_timer(self, timestamp, ctx):
        if timestamp == self.last:
            yield "done"
        else:
            ctx.timer_service().register_event_time_timer(timestamp + 1)


class Stuck(scripted.Scripted):
    def on_timer(self, timestamp, ctx):
        time.sleep(0.1)
        ctx.timer_service().register_event_time_timer(timestamp)


class Failing(KeyedProcessFunction):
    def process_element(self, row, ctx):
        yield row.Key
        if row.Order == "set":
            ctx.timer_service().register_event_time_timer(row.Number)
        elif row.Order == "fail":
            raise ValueError("a bad row")

    def on_timer(self, timestamp, ctx):
        raise ValueError("a bad timer")


class Mortal(scripted.Scripted):
    """Its worker dies once at each of some rows, which leave a file in a folder."""

    def __init__(self, folder):
        self.folder = folder

    def process_element(self, row, ctx):
        mark = os.path.join(self.folder, str(row.Time))
        if row.Order == "die" and not os.path.exists(mark):
            open(mark, "w").close()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.002)  # The host saves a worker's state once a replay would be slow.
        return super().process_element(row, ctx)


def join_fares(a, b):
    return a[0], a[1] + "/" + b[1], a[2] + b[2], max(a[3], b[3])


def untyped_key(row):
    return row.Key


def typed_key(row) -> str:
    return row.Key


class Proxy:
    @property
    def __class__(self):
        raise RuntimeError("it stands for nothing yet")


def scaler(factor=None):
    proxy = Proxy()
    if factor:
        scale = int(factor)

    def scaled(row):
        return row.Number * scale if factor and proxy else row.Number

    return scaled


unscaled = scaler()


class AtOnce(KeyedProcessFunction):
    def process_element(self, row, ctx):
        ctx.timer_service().register_processing_time_timer(-(2**63))

    def on_timer(self, timestamp, ctx):
        yield ctx.get_current_key()


class Streak(Counting, KeyedProcessFunction):
    def process_element(self, row, ctx):
        if row.Order == "clear":
            self.seen.clear()
        else:
            yield f"{row.Key} {self.count()}"


class ExpiringStreak(Streak):
    def open(self, runtime_context):
        descriptor = ValueStateDescriptor("seen", Types.LONG())
        descriptor.enable_time_to_live(StateTtlConfig.new_builder(Time.days(1)).build())
        self.seen = runtime_context.get_state(descriptor)
