import time

import numpy as np
import pyarrow as pa

from transom import (
    AggregateFunction,
    OutputTag,
    ProcessWindowFunction,
    StateTtlConfig,
    Time,
    Types,
    ValueStateDescriptor,
    table,
)


class Values(AggregateFunction):
    def create_accumulator(self):
        return []

    def add(self, value, acc):
        acc.append(value)
        return acc

    def get_result(self, acc):
        return acc

    def merge(self, a, b):
        a.extend(b)
        return a


class Total(AggregateFunction):
    def __init__(self, factor=1, plus=0):
        self.factor, self.plus = factor, plus

    def create_accumulator(self):
        return 0

    def add(self, value, acc):
        return acc + value

    def retract(self, value, acc):
        return acc - value

    def get_result(self, acc) -> int:
        return acc * self.factor + self.plus

    def merge(self, a, b):
        return a + b


class NeverMerged(Total):
    def merge(self, a, b):
        raise AssertionError("merge was called")


class PanedTotal(Values):
    """Its merge spoils both arguments, as a user's may."""

    order_free = True

    def get_result(self, acc) -> int:
        return sum(acc)

    def merge(self, a, b):
        b.extend(a)
        a.clear()
        return b


class NumpyTotal(Total):
    def add_batch(self, values, acc):
        return acc + int(values.sum())


class ArrowTotal(Total):
    def add_batch(self, values: pa.Array, acc):
        return acc + sum(values.to_pylist())


class SlotTotal(Total):
    accumulator_dtypes = np.int64

    def add_slots(self, slots, values, totals):
        np.add.at(totals, slots, values)


class TableTotal(table.AggregateFunction):
    def create_accumulator(self):
        return [0]

    def accumulate(self, acc, value):
        acc[0] += value

    def retract(self, acc, value):
        acc[0] -= value

    def merge(self, acc, others):
        acc[0] += sum(other[0] for other in others)

    def get_value(self, acc) -> int:
        return acc[0]


class Reprs(Values):
    def add(self, value, acc):
        return [*acc, repr(value)]


class Inverse(Total):
    def add(self, value, acc):
        return acc + 100 // value


class Sleepy(Total):
    def add(self, value, acc):
        time.sleep(value / 1000)
        return acc + 1


def times_ten(value):
    return value * 10


def larger(a, b):
    return max(a, b)


class Running(ProcessWindowFunction):
    """The twin of the Go function of the same name."""

    def open(self, context):
        descriptor = ValueStateDescriptor("total", Types.LONG())
        descriptor.enable_time_to_live(StateTtlConfig.new_builder(Time.hours(1)).build())
        self.total = context.get_state(descriptor)

    def process(self, key, context, inputs):
        firings = context.window_state().get_state(ValueStateDescriptor("firings", Types.LONG()))
        firings.update((firings.value() or 0) + 1)
        self.total.update((self.total.value() or 0) + sum(inputs))
        yield f"{key} {context.window().start} {context.timing()} #{firings.value()} {self.total.value()}"
        if self.total.value() > 5:
            yield OutputTag("high"), self.total.value()
