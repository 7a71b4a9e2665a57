"""Flink's window operator, done naively: one row at a time, with state and timers in plain collections.

It reads jobs as JSON Lines, and writes the firings of each under the chaotic trigger.
"""

import json
import sys

from transom import _pyflink

_pyflink.install()

from chaotic import Chaotic  # noqa: E402
from pyflink.datastream.state import (  # noqa: E402
    AggregatingStateDescriptor,
    ListStateDescriptor,
    ReducingStateDescriptor,
)
from pyflink.datastream.window import GlobalWindow, TimeWindow  # noqa: E402

END = 2**63 - 1


class State:
    """Any kind of state, as the list of all that was put in it."""

    def __init__(self, descriptor, entries):
        self.descriptor, self.entries = descriptor, entries
        self.add = self.update = entries.append
        self.clear = entries.clear

    def put(self, key, value):
        self.entries.append((key, value))

    def items(self):
        return dict(self.entries).items()

    def value(self):
        return self.entries[-1] if self.entries else None

    def get(self):
        if isinstance(self.descriptor, ListStateDescriptor):
            return self.entries
        if not self.entries:
            return None
        if isinstance(self.descriptor, ReducingStateDescriptor):
            return sum(self.entries)
        assert isinstance(self.descriptor, AggregatingStateDescriptor)
        return sorted(row[2] for row in self.entries)


class Pane:
    """One window of one key, and the trigger's context for it."""

    def __init__(self, operator, key, window, order):
        self.operator, self.key, self.window, self.order = operator, key, window, order
        self.values, self.state, self.timers, self.merged = [], {}, set(), []
        self.register_event_time_timer = self.timers.add
        self.delete_event_time_timer = self.timers.discard
        self.cleanup = None if isinstance(window, GlobalWindow) else window.max_timestamp() + operator.lateness

    def get_current_watermark(self):
        return self.operator.watermark

    def get_partitioned_state(self, descriptor):
        return State(descriptor, self.state.setdefault(descriptor.name, []))

    def merge_partitioned_state(self, descriptor):
        for other in self.merged:
            self.state.setdefault(descriptor.name, []).extend(other.state.pop(descriptor.name, []))


class Operator:
    def __init__(self, job):
        self.spec, self.lateness = job["window"], job["allowed_lateness_ms"]
        self.trigger, self.watermark, self.panes = Chaotic(), -END - 1, []
        self.opened, self.expected, self.late = 0, [], []

    def assign(self, time):
        spec = self.spec
        if spec["kind"] == "global":
            return [GlobalWindow()]
        if spec["kind"] == "session":
            return [TimeWindow(time, time + spec["gap_ms"])]
        size = spec["size_ms"]
        slide = spec["slide_ms"] or size
        return [TimeWindow(start, start + size) for start in range(time - time % slide, time - size, -slide)]

    def open(self, key, window):
        self.opened += 1
        self.panes.append(Pane(self, key, window, self.opened))
        return self.panes[-1]

    def find(self, key, window):
        """The pane that takes a row, or None if it is too late."""
        own = [pane for pane in self.panes if pane.key == key]
        met = [pane for pane in own if self.spec["kind"] == "session" and pane.window.intersects(window)]
        for pane in met:
            window = window.cover(pane.window)
        if not isinstance(window, GlobalWindow) and window.max_timestamp() + self.lateness <= self.watermark:
            return None
        for pane in own:
            if pane.window == window:
                return pane
        pane = self.open(key, window)
        if met:
            pane.merged, pane.order = met, min(other.order for other in met)
            self.trigger.on_merge(window, pane)
        for other in met:
            self.trigger.clear(other.window, other)
            pane.values += other.values
            self.panes.remove(other)
        return pane

    def obey(self, pane, result):
        if result.is_fire() and pane.values:
            start, end = getattr(pane.window, "start", None), getattr(pane.window, "end", None)
            self.expected.append({"key": [pane.key], "start": start, "end": end, "result": sorted(pane.values)})
        if result.is_purge():
            pane.values = []

    def add(self, row):
        key, time, value = row
        joined = False
        for window in self.assign(time):
            pane = self.find(key, window)
            if pane is None:
                continue
            joined = True
            pane.values.append(value)
            self.obey(pane, self.trigger.on_element(row, time, pane.window, pane))
            if pane.cleanup is not None:
                pane.timers.add(pane.cleanup)
        if not joined:
            self.late.append(row)

    def advance(self, watermark):
        if watermark <= self.watermark:
            return
        self.watermark = watermark
        while True:
            due = [(time, pane.order, pane) for pane in self.panes for time in pane.timers if time <= watermark]
            if not due:
                return
            time, _, pane = min(due)
            pane.timers.remove(time)
            self.obey(pane, self.trigger.on_event_time(time, pane.window, pane))
            if time == pane.cleanup:
                self.trigger.clear(pane.window, pane)
                self.panes.remove(pane)


for line in sys.stdin:
    job = json.loads(line)
    operator = Operator(job)
    for row in job["rows"]:
        operator.add(row)
        operator.advance(row[1] - job["out_of_orderness_ms"] - 1)
    operator.advance(END)
    print(json.dumps({**job, "expected": operator.expected, "late": operator.late}))
