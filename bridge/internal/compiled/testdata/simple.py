"""Aggregates that compile, wholly or in part."""

import dataclasses
import os
import typing

from transom.row import Row


class Mean:
    order_free = True

    def create_accumulator(self):
        return 0, 0

    def add(self, value, acc):
        return acc[0] + (value or 0), acc[1] + 1

    def retract(self, value, acc):
        return acc[0] - (value or 0), acc[1] - 1

    def merge(self, a, b):
        return a[0] + b[0], a[1] + b[1]

    def get_result(self, acc):
        return acc[0] / acc[1] if acc[1] else None


class OnlyAdds(Mean):
    def retract(self, value, acc):
        return sum([acc[0], -(value or 0)]), acc[1] - 1

    def merge(self, a, b):
        return tuple(map(sum, zip(a, b)))

    def get_result(self, acc):
        return repr(acc)


class Greatest(Mean):
    def create_accumulator(self):
        return None

    def add(self, value, acc):
        return value if acc is None else acc if value is None else max(value, acc)

    def retract(self, value, acc):
        return None if value == acc else acc

    def merge(self, a, b):
        return max(a, b)

    def get_result(self, acc) -> int:
        return acc


class Forgetful(Mean):
    def add(self, value, acc):
        if value is not None:
            return acc[0] + value, acc[1] + 1


@dataclasses.dataclass
class Span:
    total: int = 0
    count: int = 0
    last: str = ""


class Table:
    order_free = True

    def create_accumulator(self):
        return Span()

    def accumulate(self, acc, value):
        acc.count += 1
        acc.total += value or 0
        acc.last = str(value)

    def retract(self, acc, value):
        acc.count -= 1
        acc.total -= value or 0

    def merge(self, acc, others):
        for other in others:
            acc.count += other.count
            acc.total += other.total

    def get_value(self, acc):
        return acc


class Resetting(Table):
    def reset_accumulator(self, acc):
        acc.count = 0


class Counting(Mean):
    def create_accumulator(self):
        return Row(total=0, emits=0)

    def add(self, value, acc):
        acc.total += value or 0
        return acc

    retract = add

    def merge(self, a, b):
        return Row(total=a.total + b.total, emits=a.emits)

    def get_result(self, acc):
        acc.emits += 1
        return acc.total, acc.emits


class Strict(Mean):
    def add(self, value, acc):
        return acc[0] + value, acc[1] + 1


class Latest(Mean):
    def add(self, value, acc):
        return value, acc[1] + 1

    def get_result(self, acc):
        return acc


class Average:
    def create_accumulator(self):
        return 0.0, 0

    def add(self, value, acc):
        return acc[0] + value, acc[1] + 1

    def get_result(self, acc) -> float:
        return acc[0] / acc[1]


class TableAverage:
    def create_accumulator(self):
        return [0.0, 0]

    def accumulate(self, acc, value):
        acc[0] += value
        acc[1] += 1

    def get_value(self, acc) -> float:
        return acc[0] / acc[1]


def total(a, b):
    return a + (b or 0)


def report(key, window, results):
    yield repr(results)


def worker_id(_) -> int:
    return os.getpid()


class Echo:
    def create_accumulator(self):
        return None

    def add(self, value, acc):
        return (value,)

    def get_result(self, acc):
        return acc[0]


class EchoFloat(Echo):
    def get_result(self, acc) -> float:
        return acc[0]


class EchoIndexed(Echo):
    def add(self, value, acc):
        return ((value[1], value[0]),)


class EchoTable:
    def create_accumulator(self):
        return [None]

    def accumulate(self, acc, first, second):
        acc[0] = first, second

    def get_value(self, acc):
        return acc[0]


@dataclasses.dataclass
class Reading:
    sensor_id: str
    temp: float = -1.5
    unit: str = "C"


class Point(typing.NamedTuple):
    x: object
    y: object


class Plain:
    def __init__(self):
        self.max_temp = 1
        self.name = "n"

    def __repr__(self):
        return "Plain()"


class EchoRecords(Echo):
    def merge(self, a, b):
        return Reading("s"), Point(1, 2), Plain()


VALUES = [
    *[None, True, False, 0, -1, 127, 128, 255, 256, 2**31, 2**53, 2**53 + 1, -(2**63), 2**64],
    *[0.0, -0.0, 1.0, 0.1, 1e300, 2.0**53, 2.0**63, float("inf"), float("nan")],
    *["", "text", 'é"\n\x7f😀', "NaN", "\ud800", b"bytes"],
    *[(), (1, "a"), [1, 2], (1.5, None), (True, 2.0), ((1, 2), "é\x7f😀")],
    *[["NaN"], [float("inf")], [[1], [None]], [1, "a"]],
    *[{}, {"name": "n", "max_temp": 2}, {"MaxTemp": 3, "Name": None, "more": 1}],
    *[{"x": 1, "y": [2]}, {"a": 1, "b": 2}, {1: 2}],
    *[{"Sensor ID": "s"}, {"sensor_id": "s", "temp": None, "é": 1}],
    *[Row(1, "a"), Row(Name="n", MaxTemp=4), Row(p=5, q="q"), Point(6, "y"), Reading("s"), Plain()],
]


def pick(number):
    return VALUES[number]


def count(_) -> int:
    return len(VALUES)


def same(value):
    return value


def as_float(value) -> float:
    return value


def as_int(value) -> int:
    return value


def as_str(value) -> str:
    return value
