"""Which row functions are seen to ask for keyed state."""

import random
from types import SimpleNamespace

import pytest

from transom import MapFunction, ValueStateDescriptor
from transom._worker.keyedstate import asks_for_state

DESCRIPTORS = [ValueStateDescriptor("a")]


class Listed(MapFunction):
    def open(self, context):
        self.states = [context.get_state(each) for each in DESCRIPTORS]


class Lazy(MapFunction):
    def open(self, context):
        self.context = context

    @property
    def state(self):
        return self.context.get_list_state(DESCRIPTORS[0])


class Helper:
    @staticmethod
    def attach(context):
        return context.get_map_state(DESCRIPTORS[0])


class Delegating(MapFunction):
    def open(self, context):
        self.state = Helper.attach(context)


def factory():
    class Local(Listed):
        pass

    return Local()


class Touchy:
    @property
    def __dict__(self):
        raise RuntimeError


class Opening(MapFunction):
    def __init__(self):
        self.parts = SimpleNamespace(touchy=Touchy(), draw=random.Random())

    def open(self, context):
        self.name = context.get_task_name()


class NeverOpened(MapFunction):
    def map(self, machine):
        return machine.get_state()


@pytest.mark.parametrize("target", [Listed, Listed(), Lazy, Delegating, factory])
def test_state_is_found_wherever_the_code_asks_for_it(target):
    assert asks_for_state(target)


@pytest.mark.parametrize("target", [Opening, Opening(), NeverOpened, len, lambda row: row])
def test_other_functions_stay_stateless(target):
    assert not asks_for_state(target)
