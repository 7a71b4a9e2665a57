"""Row functions and aggregates with the habits that sharing an object would show. A row is a dict with k, v and ts."""

import faulthandler
import json
import os
import random
import re
import time
from collections import Counter
from pathlib import Path

from wearing import each_with_an_iterator, with_an_iterator, with_defaults  # noqa: F401

DEFAULT_TAGS = ["plain"]
if Path("workers").is_dir():
    Path("workers", str(os.getpid())).touch()


def parse(line):
    return json.loads(line)


def parse_slowly(line):
    row = json.loads(line)
    row["v"] += sum(number * number for number in range(300)) % 2
    return row


def doubled(row):
    row["v"] *= 2
    return row


def changes_then_fails(row):
    row["v"] += 1
    row["v"] += 1 // (row["v"] % 37)
    return row


def renamed(row):
    return {"k": row["k"].upper(), "v": row["v"], "ts": row["ts"], "tags": row["tags"]}


def shares_tags(row):
    return {**row, "tags": DEFAULT_TAGS}


class Reuses:
    def __init__(self):
        self.row = {}

    def map(self, row):
        self.row.clear()
        self.row.update(row)
        return self.row


def twice(row):
    yield row
    yield row


def rewrites(row):
    for _ in range(row["v"] % 3):
        row["v"] += 1
        yield row


def is_odd(row):
    return row["v"] % 3 != 0


def vandal(row):
    row["tags"].append("vandal")
    return row.pop("v") % 5


def fails(row):
    return 1 / (row["v"] % 29)


class Counts:
    def __init__(self):
        self.seen = 0

    def filter(self, row):
        self.seen += 1
        return self.seen % 4


class Remembers:
    def __init__(self):
        self.last = {}

    def filter(self, row):
        self.last["v"] = -1
        self.last = row
        return True


def stamp(row):
    return row["ts"]


def stamp_with_gaps(row):
    return [None, "never", str(row["ts"]), float(row["ts"]), *[row["ts"]] * 40][row["v"] % 44]


def key(row):
    return row["k"]


def mixed_key(row):
    return row["k"] if row["v"] % 2 else row["v"] % 3


def popped_key(row):
    return row.pop("k")


def failing_key(row):
    return row["k"] if row["v"] % 31 else row["nothing"]


class Sum:
    def create_accumulator(self):
        return 0

    def add(self, row, acc):
        return acc + row["v"]

    def get_result(self, acc):
        return acc


class Tags:
    def create_accumulator(self):
        return Counter()

    def add(self, row, acc):
        acc.update(row["tags"])
        acc["v"] += row["v"]
        return acc

    def get_result(self, acc):
        return sorted(acc.items())


class Marks(Tags):
    def add(self, row, acc):
        row["tags"].append("marked")
        row["v"] += 1
        return super().add(row, acc)


class KeepsTheFirst:
    def create_accumulator(self):
        return None

    def add(self, row, acc):
        if acc is None:
            return row
        acc["tags"].append(len(acc["tags"]) % 2)
        acc["v"] += row["v"]
        return acc

    def get_result(self, acc):
        return [acc["v"], len(acc["tags"])]


def with_decoys(row):
    yield row
    yield {**row, "v": 0, "tags": []}


def drops_decoys_by_chance(row):
    return row["v"] or random.random() < 0.5


def keyed_by_chance(row):
    return {**row, "k": f"k{random.randrange(5)}"}


class Keys:
    def create_accumulator(self):
        return Counter()

    def add(self, row, acc):
        acc[row["k"]] += 1
        return acc

    def get_result(self, acc):
        return dict(acc)


def keyed_by_the_worker(row):
    """The survey cannot see that this differs from one process to the next."""
    return {**row, "k": f"k{(row['v'] + WORKER) % 1000}"}


WORKER = os.getpid()


def lazy(row):
    return {**row, "letters": re.match("a", "abc") if row["v"] == 7 else None}


def says(row):
    print("saw", row["v"])
    return True


def says_again(row):
    print("then", row["v"])
    return row


class Divides(Sum):
    def add(self, row, acc):
        row["v"] -= 7
        return acc + 1 // row["v"]


def fans_out(row):
    return [{**row, "v": row["v"] * number} for number in range(1500)]


class DiesOnce(Sum):
    """Each window changes its own copy of a row."""

    def add(self, row, acc):
        if row["v"] == 59 * 1499 and not Path("died").exists():
            Path("died").touch()
            os._exit(1)
        row["v"] += 1
        return super().add(row, acc)


def clocked(row):
    return {**row, "seen": time.monotonic_ns()}


class Overtakings:
    def create_accumulator(self):
        return 0, 0

    def add(self, row, acc):
        return row["seen"], acc[1] + (row["seen"] < acc[0])

    def get_result(self, acc):
        return acc[1]


def exits_without_a_time(row):
    if stamp_with_gaps(row) in (None, "never"):
        raise SystemExit(3)
    return row["k"]


class DividesByAField(Sum):
    def add(self, row, acc):
        return acc + 1 // (row["v"] - 4321)


IS_REPLACEMENT = Path("died").exists()


def crashes_a_replacement(row):
    """The survey cannot see the crash."""
    if IS_REPLACEMENT and row["v"] == 1000:
        faulthandler._sigsegv()
    return row["v"] % 500 == 0


class DiesAtOnce(Sum):
    def add(self, row, acc):
        Path("died").touch()
        os._exit(1)


def fails_late(line):
    row = json.loads(line)
    return {**row, "share": 1 // (row["v"] - 1051)}


class Slow(Sum):
    def add(self, row, acc):
        time.sleep(0.001)
        return acc + row["v"]


def lazy_and_clocked(row):
    return clocked(lazy(row))


def has_a_tag(row):
    return any(tag.startswith("t") for tag in row["tags"])


def has_no_errors(row):
    return row["errors"] == 0


class Widths(Sum):
    def add(self, row, acc):
        return acc + len(row) + sum(len(tag) for tag in row["tags"])


SEEN = []


def shares_what_is_seen(row):
    return {**row, "tags": SEEN}


def notes_what_is_seen(row):
    SEEN.append("seen")
    return True


class Latest(Sum):
    def add(self, value, acc):
        return value

    def get_result(self, acc):
        return f"latest {acc}"
