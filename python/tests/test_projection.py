"""A function must give the same for the fields that are kept of an object as for the whole of it."""

import pickle
from collections import defaultdict, namedtuple
from dataclasses import dataclass

import pytest

from transom._worker.projection import Collector, Projection, fields_read, join, stand_ins

Pair = namedtuple("Pair", "count price")


@dataclass
class Order:
    count: int
    price: float = 0.0

    @property
    def worth(self):
        return self.count * self.price

    def doubled(self):
        return 2 * self.count


class Slotted:
    __slots__ = ("count", "price")

    def __init__(self):
        self.count, self.price = 2, 1.5


class Lenient:
    def __getattr__(self, name):
        return len(name)


class Shares:
    seen = frozenset()


class Forgets:
    def __init__(self):
        self.cache = 1

    def __getstate__(self):
        return {"cache": 0}


def rebinds(row):
    row = row["inner"]
    return row["count"]


def stores(row):
    row["count"] += 1
    return row["count"]


def forgives_a_price(row):
    try:
        return row["price"]
    except KeyError:
        return None


def kept_of(function, value):
    fields = fields_read([(function, 0)])
    return [value] if fields is None else Collector(fields.encode()).add(iter([value]))


DICT = {"count": 2, "price": 1.5, "inner": {"count": 7}}


@pytest.mark.parametrize(
    ("function", "value", "expected"),
    [
        (lambda row: row["count"] * row["price"], DICT, 3.0),
        (lambda row: row["inner"]["count"], DICT, 7),
        (lambda row: (row[0], row[-1]), (4, 5, 6), (4, 6)),
        (lambda row: row[1], [4, (5, 6)], (5, 6)),
        (lambda row: row.count * row.price, Order(2, 1.5), 3.0),
        (lambda row: row.count, Pair(2, 1.5), 2),
        (lambda row: row.price, Slotted(), 1.5),
    ],
)
def test_fields_that_are_only_read_stand_in_for_their_object(function, value, expected):
    kept = kept_of(function, value)
    assert isinstance(kept, Projection)
    (moved,) = stand_ins(pickle.loads(pickle.dumps(kept)))
    assert function(moved) == expected
    assert function(pickle.loads(pickle.dumps(moved))) == expected


@pytest.mark.parametrize(
    ("function", "value"),
    [
        (lambda row: (row["count"], row), DICT),
        (lambda row: (row["count"], len(row)), DICT),
        (lambda row: row.get("count"), DICT),
        (lambda row: [row[name] for name in ("count", "price")], DICT),
        (lambda row: (row["count"], lambda: row), DICT),
        (lambda row: (row["count"], locals()), DICT),
        (lambda row, other=None: (other or row)["count"], DICT),
        (lambda row, other=None: (row if other is None else other)["count"], DICT),
        (lambda row, other=None: row["count" if other else "price"], DICT),
        (lambda *rows: rows[0]["count"], DICT),
        (rebinds, DICT),
        (stores, DICT),
        (forgives_a_price, {}),
        (lambda row: row["count"], defaultdict(int)),
        (lambda row: row[0], "text"),
        (lambda row: row[5], (1, 2)),
        (lambda row: (row[0], row.price), Pair(2, 1.5)),
        (lambda row: row.worth, Order(2, 1.5)),
        (lambda row: row.doubled(), Order(2, 1.5)),
        (lambda row: row.__class__, Order(2, 1.5)),
        (lambda row: row.nothing, Order(2, 1.5)),
        (lambda row: row.count, Lenient()),
        (lambda row: row.count, None),
        (lambda row: row.count, (1, 2)),
        (lambda row: row.seen, Shares()),
        (lambda row: row.cache, Forgets()),
    ],
)
def test_any_other_use_keeps_the_whole_object(function, value):
    (kept,) = stand_ins(kept_of(function, value))
    assert kept is value


def test_objects_that_stay_whole_join_those_that_did_not():
    fields = fields_read([(forgives_a_price, 0)]).encode()
    collector = Collector(fields)
    collector.add(iter([DICT, DICT]))
    collector.add(iter([{"price": 4.0}, {}]))
    mixed = collector.add(iter([DICT]))
    projected = Collector(fields).add(iter([{"price": 9.0}]))
    assert list(map(forgives_a_price, stand_ins(join([projected, mixed])))) == [9.0, 1.5, 1.5, 4.0, None, 1.5]
    assert list(stand_ins(join([projected, projected]))) == [{"price": 9.0}] * 2
