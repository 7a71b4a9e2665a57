"""A process function that resets a timer on every row. embedded/timers.go has its twin."""

from pyflink.common import Types
from pyflink.datastream import KeyedProcessFunction
from pyflink.datastream.state import ValueStateDescriptor

PATIENCE_MS = 1000


class Silence(KeyedProcessFunction):
    def open(self, runtime_context):
        self.deadline = runtime_context.get_state(ValueStateDescriptor("deadline", Types.LONG()))

    def process_element(self, value, ctx):
        timers, before = ctx.timer_service(), self.deadline.value()
        if before is not None:
            timers.delete_event_time_timer(before)
        deadline = ctx.timestamp() + PATIENCE_MS
        timers.register_event_time_timer(deadline)
        self.deadline.update(deadline)

    def on_timer(self, timestamp, ctx):
        self.deadline.clear()
        yield timestamp


class Reminder(KeyedProcessFunction):
    """It keeps no state, and sets a timer for each row that fires only at the end."""

    def process_element(self, value, ctx):
        ctx.timer_service().register_event_time_timer(ctx.timestamp() + 10**9)

    def on_timer(self, timestamp, ctx):
        yield timestamp
