"""Functions with statements. The end of each name has the letters of its operands."""

import dataclasses
import json
from typing import Any, NamedTuple

from transom.row import Row

RATES = {"a": 1, "b": 2, "x": 3.5, "y": None, "aa": 5, "ab": 6, "ba": 7, "bb": 8, ",": 9, "": 10}
WORDS = ("a", "b", "aa", "ab", "", " ")


class Pair(NamedTuple):
    x: Any
    y: Any


@dataclasses.dataclass
class Point:
    x: Any
    y: Any


@dataclasses.dataclass(frozen=True)
class Fixed:
    x: Any
    y: Any


class Tally:
    def __init__(self, x, y):
        if x is None:
            self.n = 0
        self.x = x
        self.y = y
        self._seen = 1


def clamp(x, low=-2, high=3):
    if x < low:
        return low
    return high if x > high else x


def bump(counts):
    counts["n"] = counts.get("n", 0) + 1
    counts["added"] = True
    return counts["n"]


def helpers_nn(a, b):
    return clamp(clamp(a) + clamp(b, high=clamp(a, 0)), clamp(b))


def loops_qq(a, b):
    total = 0
    for x in a:
        if x == 0:
            continue
        for y in b:
            if y > x:
                break
            if y == -6:
                return "early", total
            total += x - y
    return total


def unset_local_n(a):
    if a > 0:
        b = a
    return b


def no_return_n(a):
    if a:
        return 1


def swap_q(a):
    b = list(a)
    b[1], b[0] = b
    return b


def unpack_t(a):
    x, (y,), z = whole = a
    return z, y, x, whole


def change_in_a_loop_q(a):
    b, total = list(a), 0
    for x in b:
        b[-1] += 1
        total -= x
    return total, b


def alias_mn(a, b):
    c = [a, a]
    c[0]["x"] = b
    c[1]["z"] = c[1]["x"] * 2
    return c[0], a.copy()


def order_of_update_m(a):
    a["n"] += bump(a)
    return a, bump(a), a["n"]


def change_record_rn(a, b):
    a.x += b
    a.y = a.x
    return a


def change_by_index_rn(a, b):
    a["x"] = b
    a[0] -= 1
    return a


def add_attribute_nn(a, b):
    tally = Tally(a, b)
    tally.n = b
    tally.n += tally.x
    return tally


def make_records_nn(a, b):
    return Row(x=a, y=b), Row(a, b), Pair(a, y=b), Point(a, b), Fixed(a, b), Tally(a, b), Tally(None, b)


def generate_w(a):
    for word in a:
        if word == "":
            return
        yield word, 1
    yield from a


def check_n(a):
    assert a != 0
    if a < 0:
        raise ValueError
    try:
        abs(1 / a)
    except TypeError:
        return None
    return a


def constants_s(a):
    return RATES.get(a), a in RATES, a in WORDS, a not in WORDS


def constant_item_k(a):
    return RATES[a]


def parse_j(a):
    return json.loads(a)
