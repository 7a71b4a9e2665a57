"""The benchmark's aggregate in its other forms."""

import os
import time

import numpy as np
from average import Average

from transom import table


class Paned(Average):
    order_free = True


class Vectorised(Average):
    accumulator_dtypes = np.float64, np.int64

    def add_slots(self, slots, temps, accs):
        sums, counts = accs
        sums += np.bincount(slots, temps, len(sums))
        counts += np.bincount(slots, minlength=len(counts))


class Slow(Average):
    def add(self, temp, acc):
        until = time.thread_time_ns() + 20_000
        while time.thread_time_ns() < until:
            pass
        return acc[0] + temp, acc[1] + 1


class Listed(Average):
    def create_accumulator(self):
        return []

    def add(self, temp, acc):
        acc.append(temp)
        return acc

    def get_result(self, acc) -> float:
        return sum(acc) / len(acc)


class TableAverage(table.AggregateFunction):
    def create_accumulator(self):
        return [0.0, 0]

    def accumulate(self, acc, temp):
        acc[0] += temp
        acc[1] += 1

    def retract(self, acc, temp):
        acc[0] -= temp
        acc[1] -= 1

    def get_value(self, acc) -> float:
        return acc[0] / acc[1]


class WorkerId(Average):
    def get_result(self, acc) -> int:
        return os.getpid()
