"""Triggers that fire at a row whose value is at least `least`, each reading the row in another shape."""

import json
from dataclasses import dataclass
from datetime import datetime

from pyflink.datastream.window import PurgingTrigger, Trigger, TriggerResult


@dataclass
class Reading:
    k: str
    ts: datetime
    v: int


def parse(line):
    fields = json.loads(line)
    return Reading(fields["k"], datetime.fromisoformat(fields["ts"]), fields["v"])


def key(reading):
    return reading.k


class ByName(Trigger):
    def __init__(self, least=5):
        self.least = least

    def on_element(self, element, timestamp, window, ctx):
        assert timestamp == -(2**63), "the rows have no times"
        return self.decide(element["v"])

    def decide(self, value):
        return TriggerResult.FIRE if value >= self.least else TriggerResult.CONTINUE


class ByGet(ByName):
    def on_element(self, element, timestamp, window, ctx):
        return self.decide(element.get("v"))


class ByClass(ByName):
    def on_element(self, element: Reading, timestamp, window, ctx):
        assert type(element) is Reading and element.ts.year == 2024
        return self.decide(element.v)


wrapped = PurgingTrigger.of(ByClass())
