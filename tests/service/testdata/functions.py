import dataclasses
import datetime

from transom import AggregateFunction, ProcessWindowFunction
from transom.state import ValueStateDescriptor
from transom.window import Trigger, TriggerResult


class Total(AggregateFunction):
    order_free = True

    def create_accumulator(self):
        return 0

    def add(self, value, total):
        return total + value

    def get_result(self, total) -> int:
        return total

    def merge(self, a, b):
        return a + b


class Emptying(Total):
    """Its result uses its accumulator up."""

    def create_accumulator(self):
        return {"values": []}

    def add(self, value, kept):
        kept["values"].append(value)
        return kept

    def get_result(self, kept) -> int:
        total = 0
        while kept["values"]:
            total += kept["values"].pop()
        return total

    def merge(self, a, b):
        return {"values": a["values"] + b["values"]}


class Inverse(Total):
    def get_result(self, total) -> int:
        return 60 // total


class Numbered(ProcessWindowFunction):
    """Adds a thousand for each earlier firing of the key, and a million for each of any key."""

    def __init__(self):
        self.firings = 0

    def process(self, key, context, totals):
        state = context.global_state().get_state(ValueStateDescriptor("firings"))
        earlier = state.value() or []
        result = sum(total if isinstance(total, int) else total["V"] for total in totals)
        result += 1000 * len(earlier) + 1_000_000 * self.firings
        earlier.append(key)
        state.update(earlier)
        self.firings += 1
        yield result


class EverySecondRow(Trigger):
    def on_element(self, element, timestamp, window, ctx):
        is_second = ctx.get_partitioned_state(ValueStateDescriptor("is_second"))
        fires = is_second.value()
        is_second.update(not fires)
        return TriggerResult.FIRE_AND_PURGE if fires else TriggerResult.CONTINUE

    def on_event_time(self, time, window, ctx):
        return TriggerResult.CONTINUE

    on_processing_time = on_event_time

    def on_merge(self, window, ctx):
        pass

    def clear(self, window, ctx):
        pass


@dataclasses.dataclass(frozen=True)
class Place:
    site: str
    floor: int


def any_key(row):
    kinds = {"tuple": ("x", 1), "object": Place("x", 1), "date": datetime.date(2024, 3, 1), "number": 7}
    return kinds.get(row["Key"], row["Key"])


def value_of(row):
    return row["V"]


def parity(value):
    return value % 2
