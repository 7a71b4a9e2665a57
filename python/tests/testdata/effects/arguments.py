"""Functions of a row such as {"user": "a b", "price": 2.0, "tags": ["y", "x"], "inner": {"n": 1}}."""

import collections
import contextlib
import copy
import functools
import heapq
import itertools
import json
import operator
from dataclasses import dataclass


@dataclass
class Box:
    content: dict

    def empty(self):
        self.content.clear()


@dataclass
class Rule:
    match: object


def mark(target, key="seen"):
    target[key] = True


def marking(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        mark(args[0])
        return function(*args, **kwargs)

    return wrapper


def stores(row):  # may: change
    row["n"] = 1


def deletes(row):  # may: change
    del row["user"]


def sorts_a_part(row):  # may: change
    row["tags"].sort()


def sorts_a_copy(row):  # may: nothing
    return sorted(row["tags"], key=lambda tag: tag.lower())


def through_an_alias(row):  # may: change
    tags = row.get("tags") or []
    tags += ["z"]


def through_a_container(row):  # may: change
    [{"row": row}][0]["row"].pop("user")


def through_a_helper(row):  # may: change
    mark(target=row["inner"])


def through_a_record(row):  # may: change
    Box(row).empty()


def through_a_bound_method(row):  # may: change doubt
    append = row["tags"].append
    append(1)


def through_an_unbound_method(row):  # may: change
    list.reverse(row["tags"])


def through_a_callback(row):  # may: change
    list(map(mark, [row]))


def through_a_partial(row):  # may: change
    functools.partial(mark, row)()


def through_a_library(row):  # may: change
    heapq.heapify(row["tags"])


def through_an_unknown_function(row):  # may: change
    operator.setitem(row, "n", 1)


def through_max(row):  # may: change
    max(row["tags"], []).append(1)


def through_a_sum(row):  # may: change
    (list(row.values()) + list(row))[2].clear()


def through_items(row):  # may: change
    dict(zip("ab", row.items())).get("c", row).clear()


def through_a_shallow_copy(row):  # may: change
    dict(row)["tags"].clear()


def changes_a_shallow_copy(row):  # may: nothing
    row = dict(row)
    row["n"] = 1
    return row


def changes_a_deep_copy(row):  # may: nothing
    copy.deepcopy(row)["tags"].clear()


def changes_what_it_parsed(row):  # may: nothing
    json.loads(json.dumps(row))["tags"].clear()


def helps_itself(row):  # may: nothing
    mine = {**row}
    mark(mine)
    return mine


def formats(row):  # may: nothing
    return f"{row['user'].split()[0].title()} {row['price'] * 2:.1f} {', '.join(row['tags'])}"


def later_in_a_loop(row):  # may: change
    previous = []
    for _ in range(2):
        previous.clear()
        previous = row["tags"]


def in_a_closure(row):  # may: change
    def clear():
        target.clear()

    target = row
    clear()


def through_an_exception(row):  # may: change
    try:
        raise ValueError(row)
    except ValueError as error:
        error.args[0].clear()


def suppresses(row):  # may: nothing
    with contextlib.suppress(KeyError):
        return row["absent"]


def recurses(row):  # may: nothing
    return sum(recurses(part) for part in row.values()) if isinstance(row, dict) else 1


@marking
def decorated(row):  # may: change
    return row


def extends_through_a_merge(row):  # may: change
    merged, more = row | {"new": 1}, ["z"]
    merged["tags"] += more


def extends_the_greater(row):  # may: change
    greater = max(row["tags"], [])
    greater += ["z"]


def through_the_class(row):  # may: change
    collections.Counter.subtract(row["inner"], "n")


def through_starmap(row):  # may: change
    list(itertools.starmap(lambda target, key: target.pop(key), [(row, "user")]))


def through_an_attribute(row):  # may: change
    Rule(mark).match(row)


def maps_to_new_items(row):  # may: nothing
    return map(lambda tag: {"tag": tag}, row["tags"])  # noqa: C417


def extends_through_a_merge_in_place(row):  # may: change
    merged = {}
    merged |= row
    merged["tags"] += row["user"].split()
