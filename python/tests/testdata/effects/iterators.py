"""Flat maps of a row such as {"tags": ["y", "x"]}, whose items are made as they are asked for."""

import heapq
import itertools


def refill(row):
    for tag in row["tags"]:
        row["tag"] = tag
        yield row


class Refiller:
    def __iter__(self):
        item = {}
        for number in range(2):
            item["number"] = number
            yield item


def maps(row):  # may: reuse
    item = {}
    return map(lambda tag: item.update(tag=tag) or item, row["tags"])  # noqa: C417


def filters(row):  # may: change reuse
    return filter(None, refill(row))


def chains(row):  # may: change reuse
    return itertools.chain(refill(row), [])


def merges(row):  # may: change reuse
    return heapq.merge(refill(row))


def accumulates(row):  # may: change reuse
    return itertools.accumulate(row["tags"], lambda seen, tag: seen.append(tag) or seen, initial=[])


def iterates(row):  # may: reuse
    return Refiller()
