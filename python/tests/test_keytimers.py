"""A process function's timers, against a dict."""

import random

import pytest

from transom._worker import keytimers
from transom._worker.keytimers import SLOT_MASK, KeyTimers, last_until, rank_of


def take_all(timers, now=2**63 - 1):
    return [(*rank_of(timer), timer & SLOT_MASK) for timer in iter(lambda: timers.take(last_until(now)), None)]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("block", [1, 3, 512])
def test_timers_come_in_order_and_take_bounded_room(seed, block, monkeypatch):
    monkeypatch.setattr(keytimers, "_BLOCK", block)
    draw, slots = random.Random(seed), 1 + seed
    timers, model = KeyTimers(), {}
    timers.reserve(slots)
    for order in range(5000):
        slot, time, choice = draw.randrange(slots), draw.randrange(-20, 20) - order // 50, draw.random()
        if choice < 0.45:
            timers.add(slot, time, order)
            model.setdefault((slot, time), order)
        elif choice < 0.9 + seed % 2:
            timers.delete(slot, time)
            model.pop((slot, time), None)
        else:
            due = sorted((at, set_by, owner) for (owner, at), set_by in model.items() if at <= time)
            assert take_all(timers, time) == due
            model = {(owner, at): set_by for (owner, at), set_by in model.items() if at > time}
        assert timers.count == len(model)
        assert len(timers._queue) <= 2 * slots + 64
    for slot in range(slots):
        own = sorted((at, by) for (owner, at), by in model.items() if owner == slot)
        heir = KeyTimers()
        heir.reserve(10)
        heir.adopt(9, timers.export(slot))
        assert take_all(heir) == [(*rank, 9) for rank in own]
        timers.clear(slot)
    assert (timers.count, take_all(timers)) == (0, [])


def test_a_time_past_64_bits_is_the_least_or_never_comes():
    timers = KeyTimers()
    timers.reserve(2)
    for order, time in enumerate([2**63, 2**63 - 1, -(2**70), 5]):
        timers.add(0, time, order)
        timers.add(1, time, order)
    timers.delete(1, -(2**70))
    timers.delete(1, 2**70)
    assert take_all(timers) == [(-(2**63), 2, 0), (5, 3, 0), (5, 3, 1), (2**63 - 1, 1, 0), (2**63 - 1, 1, 1)]
    assert timers.count == 0
