"""The functions of functions_test.go. A total says by its digits which poisons it holds."""

from pyflink.datastream.state import ReducingStateDescriptor
from pyflink.datastream.window import Trigger, TriggerResult

from transom import ProcessWindowFunction, Types, ValueStateDescriptor


class Total:
    def __init__(self, bad, worse):
        self.bad, self.worse = bad, worse

    def create_accumulator(self):
        return 0

    def add(self, value, total):
        return total + value // (0 if value == self.bad or value == self.worse else 1)

    def get_result(self, total) -> int:
        return total // (0 if total // 10**4 % 1000 else 1)

    def merge(self, a, b):
        return (a + b) // (0 if a and b and (a + b) // 10**7 % 1000 else 1)


class FreeTotal(Total):
    order_free = True


class EverySecond(Trigger):
    count = ReducingStateDescriptor("count", lambda a, b: a + b, Types.LONG())

    def on_element(self, element, timestamp, window, ctx):
        count = ctx.get_partitioned_state(self.count)
        count.add(1)
        if count.get() < 2:
            return TriggerResult.CONTINUE
        count.clear()
        return TriggerResult.FIRE

    def on_processing_time(self, time, window, ctx):
        return TriggerResult.CONTINUE

    def on_event_time(self, time, window, ctx):
        return TriggerResult.CONTINUE

    def can_merge(self):
        return True

    def on_merge(self, window, ctx):
        ctx.merge_partitioned_state(self.count)

    def clear(self, window, ctx):
        pass


class Numbered(ProcessWindowFunction):
    def process(self, key, context, inputs):
        calls = context.global_state().get_state(ValueStateDescriptor("calls", Types.LONG()))
        calls.update((calls.value() or 0) + 1)
        total = sum(each if isinstance(each, int) else each[-1] for each in inputs)
        yield calls.value() * 10**13 + total
        if total // 10**10:
            raise ValueError("poison")
