"""A process function's timers, against a dict."""

import random

import pytest

from transom._worker.keytimers import SLOT_MASK, KeyTimers, last_until, rank_of


@pytest.mark.parametrize("seed", range(6))
def test_timers_come_in_order_and_take_bounded_room(seed):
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
            taken = iter(lambda now=time: timers.take(last_until(now)), None)
            assert [(*rank_of(timer), timer & SLOT_MASK) for timer in taken] == due
            model = {(owner, at): set_by for (owner, at), set_by in model.items() if at > time}
        assert timers.count == len(model)
        assert len(timers._queue) <= 2 * slots + 64
    for slot in range(slots):
        assert sorted(timers.export(slot)) == sorted((at, by) for (owner, at), by in model.items() if owner == slot)
