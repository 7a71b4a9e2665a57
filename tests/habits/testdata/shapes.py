import json
from dataclasses import dataclass
from datetime import datetime, timezone
from decimal import Decimal

import numpy as np
from pyflink.common import Row
from pyflink.common.watermark_strategy import TimestampAssigner
from pyflink.datastream import AggregateFunction, AllWindowFunction, FilterFunction, FlatMapFunction, KeySelector
from pyflink.datastream import MapFunction, ProcessAllWindowFunction, WindowFunction
from pyflink.datastream.state import AggregatingStateDescriptor, MapStateDescriptor, ReducingStateDescriptor
from pyflink.datastream.functions import ProcessWindowFunction


@dataclass
class Reading:
    k: str
    v: int


class Sum(AggregateFunction):
    def create_accumulator(self):
        return 0

    def add(self, value, acc):
        return acc + value

    def get_result(self, acc):
        return acc


class ByName(Sum):
    def add(self, value, acc):
        assert value.v == value["v"] == value[1]
        return acc + value.v


class ByRow(Sum):
    def add(self, value: Row, acc):
        _, v, _ = value
        assert isinstance(value, Row) and value.as_dict()["v"] == v == value["v"]
        return acc + value.v


class ByDict(Sum):
    def add(self, value, acc):
        return acc + value.get("v")


class ByDataclass(Sum):
    def add(self, value: Reading, acc):
        assert isinstance(value, Reading)
        return acc + value.v


class ByJson(Sum):
    def add(self, value, acc):
        return acc + json.loads(value)["v"]


class Plain:
    def __init__(self):
        self.n = 1


class Everything(Sum):
    def get_result(self, acc):
        when = datetime(2024, 1, 2, 3, 4, 5, tzinfo=timezone.utc)
        numbers = (np.int64(3), np.float32(0.5), float("nan"), Decimal("1.10"), 10**30)
        return {"numbers": numbers, "rows": [Row(a=1), Row(1, 2), Reading("a", 1), Plain()], "when": when}


class ZeroFloat(Sum):
    def get_result(self, acc) -> float:
        return 0


class TextFloat(Sum):
    def get_result(self, acc) -> float:
        return "none"


class MergeRaises(Sum):
    def merge(self, a, b):
        raise NotImplementedError


class MergeForgets(Sum):
    def merge(self, a, b):
        pass


class AddForgets(Sum):
    def add(self, value, acc):
        acc += value


class Lines(FlatMapFunction):
    def flat_map(self, value):
        yield from value.split(";")


class Parse(MapFunction):
    def map(self, value):
        return Reading(**json.loads(value))


class Positive(FilterFunction):
    def filter(self, value):
        return value.v > 0


class Stamp(TimestampAssigner):
    def extract_timestamp(self, value, record_timestamp):
        return 1_700_000_000_000 + value.v * 1000


class Key(KeySelector):
    def get_key(self, value):
        return value.k


class Listed(WindowFunction):
    def apply(self, key, window, inputs):
        return [(key, window.end - window.start, [row[1] for row in inputs])]


class AllListed(AllWindowFunction):
    def apply(self, window, inputs):
        yield from (row[1] for row in inputs)


class AllCounted(ProcessAllWindowFunction):
    def process(self, context, elements):
        yield len(list(elements))


class Remembers(ProcessWindowFunction):
    def open(self, context):
        self.seen = context.get_map_state(MapStateDescriptor("seen", None, None))
        self.top = context.get_reducing_state(ReducingStateDescriptor("top", max, None))
        self.sum = context.get_aggregating_state(AggregatingStateDescriptor("sum", Sum(), None))

    def process(self, key, context, elements):
        for row in elements:
            self.seen.put(row[1], True)
            self.top.add(row[1])
            self.sum.add(row[1])
        yield sorted(self.seen.keys()), self.top.get(), self.sum.get()

    def clear(self, context):
        print("cleared")

    def close(self):
        print("closed")
