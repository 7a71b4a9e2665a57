"""Functions that reach outside the process."""

import datetime
import json
import logging
import os
import random
import sys
import time
import uuid
from pathlib import Path
from random import choice

LOG = logging.getLogger(__name__)
RUN = uuid.uuid4().hex
PREFIX = RUN[:4]
DICE = random.Random(1)


def say(text):
    print(text)


class Name(str):
    """A row may be one, and its inherited methods are no code of the user's."""


class Loud:
    @property
    def volume(self):
        print("asked")


def prints_in_a_helper(row):  # may: show
    say(row)


def prints_in_a_property(row):  # may: show
    return row.volume


def logs(row):  # may: show
    LOG.info("%s", row)


def logs_to_a_new_logger(row):  # may: show
    logging.getLogger("rows").info("%s", row)


def writes_to_a_stream(row):  # may: state
    sys.stderr.write("x")


def draws(row):  # may: show
    return random.random() < 0.5


def draws_by_another_name(row):  # may: show
    return choice("ab")


def draws_from_its_own(row):  # may: show
    return DICE.randint(1, 6)


def imports_late(row):  # may: show
    import secrets

    return secrets.token_hex()


def names_itself(row):  # may: show
    return str(uuid.uuid4())


def names_its_run(row):  # may: show
    return PREFIX


def names_its_process(row):  # may: show
    return os.getpid()


def names_an_object(row):  # may: show
    return id(row)


def reads_the_clock(row):  # may: look
    return time.time()


def reads_the_date(row):  # may: look
    return datetime.datetime.now().year


def parses_a_date(row):  # may: nothing
    return datetime.datetime.fromisoformat(row).timestamp()


def uses_fields_named_like_methods(row):  # may: nothing
    return row.title.lower(), row.date.year + row.count


def sleeps(row):  # may: look
    time.sleep(0.001)


def reads_the_environment(row):  # may: look
    return os.environ.get("HOME") is None


def writes_to_a_path(row):  # may: show change
    Path("out").write_text(row)


def evaluates(row):  # may: doubt
    return eval(row)


def calls_its_row(row):  # may: doubt
    return row()


def reads_a_file(row):  # may: look
    with open("rates.json") as file:
        return json.load(file)


def appends_to_a_file(row):  # may: show
    with open("out", "a") as file:
        file.write("row")


quiet, noisy = (lambda row: row), (lambda row: print(row))
first = quiet  # may: nothing
second = noisy  # may: show


class Counts:  # may: look
    def open(self, context):
        self.rows = context.get_metrics_group().add_group("all").counter("rows")

    def map(self, row):
        self.rows.inc()
        return row


class KnowsItsSubtask:  # may: show
    def open(self, context):
        self.subtask = context.get_index_of_this_subtask()

    def map(self, row):
        return row


class SaysGoodbye:  # may: show
    def map(self, row):
        return row

    def close(self):
        say("done")


class SaysHello:  # may: show
    def __init__(self):
        say("hello")

    def map(self, row):
        return row


def shuffles_with_its_dice(row):  # may: show change
    DICE.shuffle(row)


def changes_what_its_dice_chose(row):  # may: show change
    DICE.choice(row).clear()
