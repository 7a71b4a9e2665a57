"""Prints a program of functions that update numbers, then calls with what CPython gives. Usage: SEED RUNS."""

import copy
import json
import sys

from describing import described
from functions import Pair, Point, clamp
from operands import awkward_number, awkward_record, number, rng

from transom._compiling import translate
from transom.row import Row

WEIGHTS = (2, 0.5)


class Plain:
    def __init__(self, x, y):
        self.x, self.y = x, y


def average(v, acc):
    return acc[0] + v, acc[1] + 1


def spread(v, acc):
    count, mean, squares = acc
    count += 1
    step = v - mean
    mean += step / count
    return [count, mean, squares + step * (v - mean)]


def extremes(v, acc):
    if acc[0] is None:
        return v, v
    return min(acc[0], v), max(v, acc[1], -3)


def signs(v, acc):
    acc["x"] += v > 0
    acc["y"] = acc["y"] - (1 if -2 <= v < 2.5 else WEIGHTS[0]) * (not v)
    return {"x": acc["x"], "y": (v and acc["y"]) or 1}


def swap(v, acc):
    acc[1], acc[0] = acc
    inner = acc[0]
    inner[0] = -v
    acc[1][0] = abs(float(v)) / (v or 1)
    return acc


def powers(v, acc):
    return Pair(acc.x - v * 3, (v > 1) ** 2 + acc[1] if v != acc.x else 7 / v)


def tally(v, acc):
    return Plain(acc.x + clamp(v), acc.y + 1)


def by_name(v, acc):
    if v["n"] != "paid":
        return acc
    acc.x += v["x"] * v.get("y", 1)
    return acc


def by_attribute(v, acc):
    acc["x"] += v.x
    acc.y = v.y
    return acc


def by_position(v, acc):
    return acc + v[1] if v[0] else acc


def in_place(acc, v):
    acc[0] += v
    acc[-1] += 1
    return "ignored"


def share(v, acc):
    acc[0][0] += v
    return [acc[0], acc[0]] if v == 3 else acc


def draw_dict(draw):
    members = [("x", draw()), ("y", draw()), ("n", rng.choice(["paid", "paid", "open", None]))]
    return dict(members if rng.random() < 0.8 else rng.sample(members, rng.randint(1, 3)))


def draw_record(draw):
    return Row(x=draw(), y=draw()) if rng.random() < 0.7 else awkward_record(draw)


def draw_sequence(draw):
    return (draw(), draw())[: rng.randint(1, 9)] if rng.random() < 0.7 else awkward_record(draw)


def draw_scalar(draw):
    return draw()


CASES = {
    average: (draw_scalar, (0, 0)),
    spread: (draw_scalar, [0, 0.0, 0.0]),
    extremes: (draw_scalar, (None, None)),
    signs: (draw_scalar, {"x": 0, "y": 0}),
    swap: (draw_scalar, [[0], [0]]),
    powers: (draw_scalar, Pair(0, 0)),
    tally: (draw_scalar, Plain(0, 0)),
    by_name: (draw_dict, Point(0, 0)),
    by_attribute: (draw_record, Row(x=0, y=0)),
    by_position: (draw_sequence, 0),
    in_place: (draw_scalar, [0, 0]),
    share: (draw_scalar, [[0], [0]]),
}


def run(function, length=8):
    draw, accumulator = CASES[function]
    usual = rng.choice([number, lambda: rng.randint(-4, 4), lambda: rng.randint(-9, 9) / 2])
    for _ in range(length):
        v = draw(lambda: usual() if rng.random() < 0.85 else awkward_number())
        case = {"entry": function.__name__, "args": [described(v), described(accumulator)]}
        following = copy.deepcopy(accumulator)
        try:
            returned = function(following, v) if function is in_place else function(v, following)
        except Exception as error:
            yield {**case, "raised": type(error).__name__}
            continue
        accumulator = following if function is in_place else returned
        if function is share and accumulator[0] is accumulator[1]:
            yield {**case, "raised": "nothing, but a Store cannot hold it"}
            return
        yield {**case, "result": described(accumulator)}
        if any(abs(int(each["text"])) >= 2**63 for each in leaves(described(accumulator)) if each["type"] == "int"):
            return


def leaves(tree):
    return [leaf for item in tree["items"] for leaf in leaves(item)] if "items" in tree else [tree]


if __name__ == "__main__":
    rng.seed(int(sys.argv[1]))
    translation = translate({function.__name__: function for function in CASES})
    assert not translation.refusals, translation.refusals
    print(json.dumps(translation.program))
    for function in list(CASES) * int(sys.argv[2]):
        print(*map(json.dumps, run(function)), sep="\n")
