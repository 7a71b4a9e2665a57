"""What the worker tells the host outside its replies, so that a crash or a hang can be explained."""

from __future__ import annotations

import faulthandler
import os
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import TypeVar

from transom._tracebacks import is_plumbing

T = TypeVar("T")
STATUS = 3

# Set while a request asks for each call to be announced.
tracing = False
# The call that was under way at the last beat.
_watched: FrameType | None = None


def start() -> None:
    """From now on a crash, or SIGUSR2, writes the stack, and beats show that calls return."""
    faulthandler.enable(STATUS, all_threads=False)
    faulthandler.register(signal.SIGUSR2, STATUS, all_threads=False)
    interval = float(os.environ.pop("TRANSOM_BEAT_SECONDS", 0))
    if interval:
        threading.Thread(target=_beat, args=(threading.get_ident(), interval), daemon=True).start()


def announce(function: str, position: int) -> None:
    if tracing:
        os.write(STATUS, f"call {position} {function}\n".encode(errors="replace"))


def serving(tenant: int) -> None:
    """Say whose request a shared worker is at, or 0."""
    global _watched
    _watched = None  # It would keep the objects of a tenant that leaves.
    os.write(STATUS, b"serving %d\n" % tenant)


def announced(items: Iterable[T], function: str, first: int) -> Iterator[T]:
    for position, item in enumerate(items, first):
        announce(function, position)
        yield item


def _beat(thread: int, interval: float) -> None:
    while True:
        if _has_moved(thread):
            os.write(STATUS, b"beat\n")
        time.sleep(interval)


def _has_moved(thread: int) -> bool:
    global _watched
    before = _watched
    _watched = _user_call(sys._current_frames().get(thread))
    return _watched is None or _watched is not before


def _user_call(frame: FrameType | None) -> FrameType | None:
    """The outermost frame that is not the worker's. Loading a module is no call, and may take any time."""
    outermost = None
    while frame is not None:
        if not is_plumbing(frame.f_code.co_filename):
            outermost = frame
        frame = frame.f_back
    return None if outermost is None or outermost.f_code.co_name == "<module>" else outermost
