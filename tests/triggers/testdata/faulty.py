"""Triggers that go wrong."""

import os
import threading

from chaotic import Chaotic
from pyflink.datastream.state import ValueStateDescriptor
from pyflink.datastream.window import EventTimeTrigger, Trigger, TriggerResult

VALUE = ValueStateDescriptor("value")


class Raises(EventTimeTrigger):
    """In one method, and only for windows that start at 100 or later."""

    def __init__(self, method):
        def check(*arguments):
            if arguments[-2].start >= 100:
                raise ZeroDivisionError("no good")
            return works(*arguments)

        works = getattr(self, method)
        setattr(self, method, check)


class Does(EventTimeTrigger):
    def __init__(self, expression):
        self.expression = expression

    def on_element(self, element, timestamp, window, ctx):
        return eval(self.expression, {**globals(), "ctx": ctx, "lock": threading.Lock()}) or TriggerResult.CONTINUE


class Forgetful(EventTimeTrigger):
    def on_event_time(self, time, window, ctx):
        pass


class OnlyRows(Trigger):
    def on_element(self, element, timestamp, window, ctx):
        return TriggerResult.FIRE


class Misspelt(Trigger):
    def on_element(self, element, timestamp, window, ctx):
        ctx.register_event_time_timer(window.max_timestamp())
        return TriggerResult.CONTINUE

    def on_eventtime(self, time, window, ctx):
        return TriggerResult.FIRE


class TooFewParameters(EventTimeTrigger):
    def clear(self, window):
        pass


class Crashes(EventTimeTrigger):
    def on_element(self, element, timestamp, window, ctx):
        if element.Value == 2:
            os._exit(3)
        return TriggerResult.CONTINUE


class DiesTwice(Chaotic):
    """Ends its worker once at a row and once at a timer."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def die_once(self, name):
        try:
            os.mkdir(os.path.join(self.folder, name))
        except FileExistsError:
            return
        os._exit(1)

    def on_element(self, element, timestamp, window, ctx):
        if element[2] == 70:
            self.die_once("row")
        return super().on_element(element, timestamp, window, ctx)

    def on_event_time(self, time, window, ctx):
        if time > 400:
            self.die_once("timer")
        return super().on_event_time(time, window, ctx)
