"""Maps whose results change by being read. They stand apart, so that their readers' file gives no hint."""

from collections import defaultdict


def with_an_iterator(row):
    return {**row, "tags": iter(row["tags"])}


def each_with_an_iterator(row):
    yield with_an_iterator(row)


def with_defaults(row):
    return defaultdict(int, row)
