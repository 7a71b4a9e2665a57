"""Aggregates and reduces."""

import statistics
from dataclasses import dataclass

from transom import AggregateFunction

UNSET = object()


@dataclass
class Totals:
    count: int = 0
    spent: float = 0.0

    def take(self, price):
        self.count += 1
        self.spent += price


class Spending(AggregateFunction):  # may: nothing
    def create_accumulator(self):
        return {"orders": 0, "spent": 0.0, "dearest": 0.0}

    def add(self, order, acc):
        acc["orders"] += 1
        acc["spent"] += order["price"] * order["quantity"]
        acc["dearest"] = max(acc["dearest"], order["price"])
        return acc

    def get_result(self, acc):
        return acc


class InARecord(AggregateFunction):  # may: nothing
    def create_accumulator(self):
        return Totals()

    def add(self, order, acc):
        acc.take(order.price)
        return acc


class Basket(AggregateFunction):  # may: change
    def create_accumulator(self):
        return set(), []

    def add(self, order, acc):
        acc[0].add(order.user)
        acc[1].append(order.price)
        return acc

    def get_result(self, acc):
        return len(acc[0]), statistics.median(acc[1])


class Dearest(Spending):  # may: change
    def add(self, order, acc):
        return max(acc, (order["price"], order))


class SortsWhatItJoined(Spending):  # may: change
    def add(self, order, acc):
        return acc + order["lists"]

    def get_result(self, acc):
        acc[0].sort()


class OneForAll(AggregateFunction):  # may: state share change
    def __init__(self):
        self.start = [0]

    def create_accumulator(self):
        return self.start

    def add(self, order, acc):
        acc[0] += 1
        return acc


class StartsUnset(Spending):  # may: share
    def create_accumulator(self):
        return UNSET

    def add(self, order, acc):
        return 1 if acc is UNSET else acc


class PrintsItsResult(Spending):  # may: show
    def get_result(self, acc):
        print(acc)


class TableSum:  # may: nothing
    def create_accumulator(self):
        return [0]

    def accumulate(self, acc, price, quantity):
        acc[0] += price * quantity


def dearer(a, b):
    return a if a["price"] > b["price"] else b


def into_first(a, b):
    a["price"] += 1
    return {}


def total(a, b):
    return {"price": a["price"] + b["price"]}
