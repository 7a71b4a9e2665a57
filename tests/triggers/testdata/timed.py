"""Triggers that set timers."""

from pyflink.common import Time
from pyflink.datastream.state import StateTtlConfig, ValueStateDescriptor
from pyflink.datastream.window import (
    ContinuousProcessingTimeTrigger,
    CountTrigger,
    NeverTrigger,
    PurgingTrigger,
    TriggerResult,
)


class FullOrStale(CountTrigger):
    """Sends a batch when it is full, or a while after its first row."""

    deadline = ValueStateDescriptor("deadline")

    def __init__(self, size=3, wait=1000):
        super().__init__(size)
        self.wait = wait

    def on_element(self, element, timestamp, window, ctx):
        deadline = ctx.get_partitioned_state(self.deadline)
        if deadline.value() is None:
            deadline.update(ctx.get_current_processing_time() + self.wait)
            ctx.register_processing_time_timer(deadline.value())
        if super().on_element(element, timestamp, window, ctx).is_fire():
            return self.send("full", window, ctx)
        return TriggerResult.CONTINUE

    def on_processing_time(self, time, window, ctx):
        return self.send("stale", window, ctx)

    def send(self, reason, window, ctx):
        ctx.get_metric_group().counter(reason).inc()
        self.clear(window, ctx)
        return TriggerResult.FIRE_AND_PURGE

    def clear(self, window, ctx):
        super().clear(window, ctx)
        deadline = ctx.get_partitioned_state(self.deadline)
        if deadline.value() is not None:
            ctx.delete_processing_time_timer(deadline.value())
        deadline.clear()


every_second = PurgingTrigger.of(ContinuousProcessingTimeTrigger.of(Time.seconds(1)))


class OncePerSecond(NeverTrigger):
    """Remembers a firing for as long as its state lives."""

    def __init__(self):
        self.fired = ValueStateDescriptor("fired")
        self.fired.enable_time_to_live(StateTtlConfig.new_builder(Time.seconds(1)).build())

    def on_element(self, element, timestamp, window, ctx):
        fired = ctx.get_partitioned_state(self.fired)
        if fired.value():
            return TriggerResult.CONTINUE
        fired.update(True)
        return TriggerResult.FIRE


class Chain(NeverTrigger):
    """Each timer sets one `step` later, up to the time `last`, which fires."""

    def __init__(self, step, last=None):
        self.step, self.last = step, last

    def on_element(self, element, timestamp, window, ctx):
        ctx.register_event_time_timer(10)
        return TriggerResult.CONTINUE

    def on_event_time(self, time, window, ctx):
        if time == self.last:
            return TriggerResult.FIRE
        ctx.register_event_time_timer(time + self.step)
        return TriggerResult.CONTINUE


class Announced(Chain):
    def on_event_time(self, time, window, ctx):
        if time == 20:
            print("the chain has begun", flush=True)
        return super().on_event_time(time, window, ctx)


class Restless(NeverTrigger):
    def on_element(self, element, timestamp, window, ctx):
        return self.on_processing_time(0, window, ctx)

    def on_processing_time(self, time, window, ctx):
        ctx.register_processing_time_timer(ctx.get_current_processing_time())
        return TriggerResult.CONTINUE


class TimerForEachRow(NeverTrigger):
    def on_element(self, element, timestamp, window, ctx):
        ctx.register_event_time_timer(timestamp + 10**6)
        return TriggerResult.CONTINUE
