"""Functions that end their worker. A negative value does so the first time that any worker meets it."""

import os
import signal
import threading
from pathlib import Path

FATAL = 666


def meet(value):
    mark = Path(os.environ["MARKS"], str(value))
    if value == FATAL or (value < 0 and not mark.exists()):
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)


def double(value):
    meet(value)
    return 2 * value


class Values(list):
    """A multiple of 100 is met when it is saved, and not when it is added."""

    def __reduce__(self):
        for value in self:
            meet(value)
        return Values, (list(self),)


class Listing:
    def create_accumulator(self):
        return Values()

    def add(self, value, accumulator):
        if value % 100:
            meet(value)
        accumulator.append(value)
        return accumulator

    def merge(self, a, b):
        a.extend(b)
        return a

    def get_result(self, accumulator):
        return "[" + " ".join(map(str, accumulator)) + "]"


class Unsavable(Listing):
    def add(self, value, accumulator):
        meet(value)
        return [threading.Lock()]
