import ctypes
import os
import re
import subprocess
import threading
import time
from collections import defaultdict
from pathlib import Path

from transom import AggregateFunction, ListStateDescriptor, ProcessWindowFunction, Types, ValueStateDescriptor, table

# The tests find workers by the files that they leave here.
Path("workers").mkdir(exist_ok=True)
Path("workers", str(os.getpid())).touch()
LOCK = threading.Lock()


class Digest(AggregateFunction):
    """Its result changes if a row is lost, doubled or moved. The accumulator holds a lambda."""

    def create_accumulator(self):
        return defaultdict(lambda: 7)

    def add(self, value, acc):
        with LOCK:
            acc["hash"] = (acc["hash"] * 31 + value) % 1_000_003
        return acc

    def get_result(self, acc) -> int:
        return acc["hash"]

    def merge(self, a, b):
        return self.add(b["hash"], a)


class Total(table.AggregateFunction):
    def create_accumulator(self):
        return [0]

    def accumulate(self, acc, value):
        acc[0] += value

    def retract(self, acc, value):
        acc[0] -= value

    def get_value(self, acc) -> int:
        return acc[0]


class Wide(AggregateFunction):
    """It compiles, but a large value takes its window to the worker."""

    def create_accumulator(self):
        return 7, 0.0

    def add(self, value, acc):
        factor = value**7 if value > 980 else value
        return (acc[0] * 31 + factor) % 1_000_003, acc[1] + value / 7

    def get_result(self, acc):
        return acc

    def merge(self, a, b):
        return self.add(b[0] % 1000, a)


class History(ProcessWindowFunction):
    def process(self, key, context, inputs):
        recent = context.global_state().get_list_state(ListStateDescriptor("recent", Types.LONG()))
        firings = context.window_state().get_state(ValueStateDescriptor("firings", Types.LONG()))
        recent.update([*recent.get(), len(inputs), inputs[-1]][-4:])
        firings.update((firings.value() or 0) + 1)
        yield firings.value(), list(recent.get())


def twice(row):
    if row.v % 97 == 0:
        raise ValueError("a multiple of 97")
    yield {"k": row.k, "v": row.v, "ts": row.ts}
    yield {"k": row.k, "v": row.v + 1, "ts": row.ts}


def crash(value):
    return ctypes.string_at(0) if value == 13 else value


class Segfaults(Digest):
    def add(self, value, acc):
        return super().add(crash(value), acc)


class Spins(Digest):
    def add(self, value, acc):
        Path("child").write_text(str(subprocess.Popen(["sleep", "600"]).pid))
        while value == 13:
            pass
        return acc


class HoldsTheGil(Digest):
    def add(self, value, acc):
        if value == 13:
            re.match(r"(a+)+$", "a" * 60 + "b")
        return acc


class Slow(Digest):
    def add(self, value, acc):
        time.sleep(0.02)
        return super().add(value, acc)


class DiesOnceOnEachRow(Digest):
    def add(self, value, acc):
        if not Path(f"died-{value}").exists():
            Path(f"died-{value}").touch()
            os._exit(3)
        return super().add(value, acc)


class Guarded:
    def __init__(self):
        self.guard = threading.Lock()


class Locked(Digest):
    def create_accumulator(self):
        return Guarded()

    def add(self, value, acc):
        return acc

    def get_result(self, acc) -> int:
        return 1


class Hoards(Digest):
    def create_accumulator(self):
        return []

    def add(self, text, acc):
        if len(text) == 1 and not Path("died").exists():
            Path("died").touch()
            os._exit(3)
        return [*acc, text]

    def get_result(self, acc) -> str:
        return f"{sum(map(len, acc))} {acc[0]}"
