"""Functions that keep something between calls, or give it out."""

import collections
import enum
import functools
import itertools
import re
from dataclasses import dataclass, field

RATES = {"EUR": 1.0, "GBP": (1.2, "rounded")}
GROUPS = {"a": ["x"]}
WORD = re.compile(r"\w+")
SERIALS = itertools.count()
TALLY = collections.defaultdict(int)
calls = 0


class Colour(enum.Enum):
    RED = "red"


@dataclass
class Numbered:
    serial: int = field(default_factory=lambda: next(SERIALS))


@functools.lru_cache
def length(text):
    return len(text)


@functools.lru_cache
def words(text):
    return text.split()


def counter():
    count = 0

    def step(row):
        nonlocal count
        count += 1

    return step


def counts_in_a_global(row):  # may: state
    global calls
    calls += 1


counts_in_a_closure = counter()  # may: state


def counts_in_a_default(row, seen=[0]):  # may: state
    seen[0] += 1


def advances(row):  # may: state
    return next(SERIALS) > 0


def advances_in_a_factory(row):  # may: state
    Numbered()


def reads_a_defaultdict(row):  # may: state
    return TALLY["a"] > 0


def changes_a_part(row):  # may: state
    GROUPS["a"].clear()


def remembers(row):  # may: state share change
    GROUPS["last"] = row


def looks_up(row):  # may: nothing
    return RATES[row], RATES.get(row, 0), Colour(row), Colour.RED


def matches(row):  # may: nothing
    return WORD.findall(row), WORD.match(row).group(0)


def gives_a_table(row):  # may: share
    return {"rates": RATES}


def gives_a_part(row):  # may: share
    return GROUPS.get(row)


def gives_a_copy(row):  # may: nothing
    return list(GROUPS["a"])


def gives_a_default(row, empty=[]):  # may: share
    return row or empty


def caches_a_number(row):  # may: nothing
    return length(row)


def caches_a_list(row):  # may: share
    return words(row)


def changes_a_cached_list(row):  # may: state
    words(row).clear()


def yields_words(row):  # may: nothing
    for word in row.split():
        yield {"word": word, "counts": [1]}


def yields_once(row):  # may: nothing
    yield row


def yields_twice(row):  # may: reuse
    yield row
    yield row


def repeats_lazily(row):  # may: reuse
    return ([row] for _ in range(2))


def changes_what_it_yielded(row):  # may: reuse
    made = []
    yield made
    made.append(1)


def delegates(row):  # may: reuse
    return yields_twice(row)


class Scales:  # may: nothing
    def __init__(self, by=2):
        self.__by, self.names = by, {}

    def open(self, context):
        self.pattern = re.compile("a")
        self.names["a"] = "b"

    def map(self, row):
        return self.scale(row), self.names.get(row), bool(self.pattern.search(row))

    def scale(self, row):
        return row * self.__by


class CountsOnSelf(Scales):  # may: state
    count = 0

    def scale(self, row):
        self.count += 1


class Inherits(CountsOnSelf):  # may: state
    def scale(self, row):
        return super().scale(row)


class CountsOnItsClass:  # may: state
    count = 0

    def __call__(self, row):
        type(self).count += 1


class FillsWhatItOpened:  # may: state
    def open(self, context):
        self.seen = set()

    def map(self, row):
        self.seen.add(len(row))


class GivesWhatItOpened:  # may: share
    def open(self, context):
        self.tags = []

    def map(self, row):
        return self.tags


class KeepsKeyedState:  # may: state share change
    def process(self, key, context, rows):
        context.global_state()


def fills_by_formatting(row):  # may: state
    return "{a}".format_map(TALLY)


def fills_by_mapping(row):  # may: state
    return sum(map(TALLY.__getitem__, row))
