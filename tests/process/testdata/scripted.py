"""A process function that does what its rows say. script_test.go has its twin, and a model of both."""

from pyflink.common import Types
from pyflink.datastream import OutputTag
from pyflink.datastream.functions import KeyedProcessFunction
from pyflink.datastream.state import ValueStateDescriptor

ASIDE = OutputTag("aside")


class Scripted(KeyedProcessFunction):
    def open(self, runtime_context):
        self.count = runtime_context.get_state(ValueStateDescriptor("count", Types.LONG()))
        self.chain = runtime_context.get_state(ValueStateDescriptor("chain", Types.LONG()))

    def process_element(self, row, ctx):
        _, _, order, number = row
        if order == "set":
            ctx.timer_service().register_event_time_timer(number)
        elif order == "delete":
            ctx.timer_service().delete_event_time_timer(number)
        elif order == "count":
            self.count.update((self.count.value() or 0) + 1)
        elif order == "clear":
            self.count.clear()
        elif order == "chain":
            self.chain.update(number % 5 + 1)
        elif order == "aside":
            yield ASIDE, self.describe("row", ctx)
        else:
            yield self.describe("row", ctx)

    def on_timer(self, timestamp, ctx):
        left = self.chain.value()
        if left is not None:
            ctx.timer_service().register_event_time_timer(timestamp + (-25 if left == 3 else 10))
            self.chain.update(left - 1) if left > 1 else self.chain.clear()
        if timestamp % 3:
            yield self.describe("timer", ctx)

    def describe(self, cause, ctx):
        watermark = ctx.timer_service().current_watermark()
        return f"{ctx.get_current_key()} {cause} at {ctx.timestamp()} under {watermark}: {self.count.value() or 0}"
