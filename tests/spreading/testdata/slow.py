"""Slow aggregates. The counter "opened" adds up to the number of their workers."""

import time

from transom import AggregateFunction


class Values(AggregateFunction):
    def open(self, context):
        context.get_metrics_group().counter("opened").inc()

    def create_accumulator(self):
        return []

    def add(self, event, values):
        time.sleep(0.001)
        values.append(event["value"])
        return values

    def get_result(self, values):
        return values

    def merge(self, a, b):
        return a + b


class CountsOnSelf(Values):
    added = 0

    def add(self, event, values):
        self.added += 1
        return super().add(event, values)


class CannotBeSaved(Values):
    def create_accumulator(self):
        return [(n for n in ())]

    def get_result(self, values):
        return values[1:]


def same(event):
    return dict(event)


calls = 0


def counted(event):
    global calls
    calls += 1
    return dict(event)
