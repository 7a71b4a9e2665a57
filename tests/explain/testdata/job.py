"""Functions that compile, and others that differ from them by a line."""

import json
import statistics
import zlib
from pathlib import Path

from transom import AggregateFunction


def parse(line):
    return json.loads(line)


def keep(order):
    return order["price"] > 0


def stamp(order):
    return order["ms"]


def user(order):
    return order["user"]


def cohort(order):
    return zlib.crc32(order["user"].encode())


def price(order) -> float:
    return order["price"]


def loud(value):
    print(value)
    return True


class Count(AggregateFunction):
    def create_accumulator(self):
        return 0, 0

    def add(self, order, acc):
        return acc[0] + 1, acc[1]

    def get_result(self, acc):
        return acc[0]


class Middle(Count):
    def get_result(self, acc):
        return statistics.median(acc)


class Tally(Count):
    seen = 0

    def add(self, order, acc):
        self.seen += 1
        return acc


class Batched(Count):
    def add_batch(self, values, acc):
        return acc[0] + len(values), acc[1]


class Marks(Count):
    def open(self, context):
        Path("opened").touch()

    def close(self):
        Path("closed").touch()


class Report:
    def process(self, key, context, results):
        yield from results
