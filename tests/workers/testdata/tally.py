"""Each result says what the key's rows have met. `rules` is the module that the tests write, and change."""

import rules


def parse(row: dict):
    return {"key": row["Key"], "n": row["N"], "at": row["At"], "version": rules.version(row["N"])}


def stamp(value):
    return value["at"]


def key(value):
    return value["key"]


class Tally:
    """The sum of n, the sum of the versions that the map had, and the same for add."""

    def create_accumulator(self):
        return rules.Sums(0, 0, 0)

    def add(self, value, sums):
        return rules.Sums(sums.n + value["n"], sums.mapped + value["version"], sums.added + rules.VERSION)

    def get_result(self, sums):
        return rules.report(sums)
