"""With no argument, prints pickles. With one, judges the host's: each line of input is a pickle and its rewritings."""

import dataclasses
import decimal
import pickle
import sys
import typing

from transom._worker.records import sparse_dict
from transom._worker.sampling import is_same
from transom._worker.shapes import named_tuple
from transom.row import Row, RowKind


class Pair(typing.NamedTuple):
    low: object
    high: object


@dataclasses.dataclass(frozen=True)
class Reading:
    sensor: object
    temp: object


class Tally:
    def __init__(self, count):
        self.count = count


class Stranger(Tally):
    pass


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def with_attribute(value):
    value.more = 1
    return value


EDGES = [
    sign * 2**bits + step for bits in (0, 7, 8, 16, 31, 32, 39, 40, 56, 62) for sign in (1, -1) for step in (-1, 0)
]
SCALARS = [None, True, False, 2**63 - 1, -(2**63), *EDGES, "", "a", "é😀\0"]
SCALARS += [0.0, -0.0, 1e308, float("nan"), float("-inf")]
CONTAINERS = [
    *[kind(range(length)) for kind in (tuple, list) for length in range(6)],
    "long" * 100,
    {},
    {"a": 1},
    {"a": [1.5, ("x", "x")], "b": {"a": None}},
    {str(i): i for i in range(300)},
    [{"key": i} for i in range(300)],
    Row(),
    Row(1, "x"),
    Row(only=[1]),
    (Row(a=1, b=2), Row(c=Row(3))),
    Pair(1, [2]),
    [Reading("s", 1.5), Reading("t", Tally(0))],
    named_tuple(("k", "v"))(("x", 1)),
    named_tuple(())(()),
    nested(20),
]
SHARED, CYCLE = [1], []
CYCLE.append(CYCLE)
OTHERS = [
    2**63,
    -(2**63) - 1,
    "\ud800",
    b"bytes",
    {1},
    {1: 2},
    decimal.Decimal(1),
    (SHARED, SHARED),
    [(SHARED,)] * 2,
    [Tally(1)] * 2,
    [Row(1)] * 2,
    CYCLE,
    nested(100),
    Stranger(1),
    with_attribute(Tally(1)),
    Tally,
    Row.of_kind(RowKind.DELETE, 1),
    RowKind.INSERT,
    Row("a", "b")(1),
    Row(as_dict=1),
    sparse_dict(("a",))({}),
]

if len(sys.argv) == 1:
    for value in [*SCALARS, *CONTAINERS]:
        print("mine", pickle.dumps(value, 5).hex())
    for value in OTHERS:
        print("other", pickle.dumps(value, 5).hex())
elif sys.argv[1] == "same":
    for line in sys.stdin:
        original, alone, (first, second) = (pickle.loads(bytes.fromhex(word)) for word in line.split())
        assert all(is_same(original, each) for each in (alone, first, second)), (original, alone, first, second)
        assert first is not second or not isinstance(first, (list, dict, Row, Tally)), first
else:
    print(eval(sys.argv[1], {"value": pickle.loads(bytes.fromhex(input()))}))
