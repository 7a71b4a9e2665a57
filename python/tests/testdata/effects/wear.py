"""Maps of a text such as "1 2", whose results may change by being read."""

import collections
import csv
import io
import itertools
from dataclasses import dataclass


@dataclass
class Holder:
    held: object


class Countdown:
    def __init__(self):
        self.left = [1, 2]

    def __iter__(self):
        return self

    def __next__(self):
        if not self.left:
            raise StopIteration
        return self.left.pop()


def holds_a_map(text):  # wears
    return {"numbers": map(int, text.split())}


def holds_one_deep_down(text):  # wears
    return Holder([(reversed(text.split()),)])


def holds_a_chain(text):  # wears
    row = {}
    row["words"] = itertools.chain(text.split(), ["end"])
    return row


def holds_a_generator(text):  # wears
    return [(word for word in text.split())]


def holds_a_buffer(text):  # wears
    return Holder(io.StringIO(text))


def holds_its_own_iterator(text):  # wears
    return [Countdown()]


def is_a_defaultdict(text):  # wears
    return collections.defaultdict(int, text=text)


def is_a_zip(text):  # wears
    return zip(text, text)


def lists_a_map(text):  # lasts
    return {"numbers": list(map(int, text.split()))}


def unpacks_a_map(text):  # lasts
    first, second = map(int, text.split())
    return Holder((first, second, sum(len(word) for word in text.split())))


def zips_into_a_dict(text):  # lasts
    return dict(zip("ab", text.split()))


def reads_one_record(text):  # lasts
    return next(csv.reader([text]))


def counts(text):  # lasts
    tally = collections.defaultdict(int)
    for place, word in enumerate(text.split()):
        tally[word] += place
    return dict(tally), collections.Counter(text), sorted(filter(None, text))
