"""Finds timers that set each other for ever."""

from __future__ import annotations

import os
import time

from transom import _settings
from transom._worker import worker_pb2 as pb

# That of the Go package processing.
_CHAINED_PER_TIMER = 32


class Chain:
    """Counts the timers of one advance of time, before which so many were set."""

    def __init__(self, request: pb.OpenProcess, timers: int) -> None:
        self.fired = 0
        self._request, self._allowed = request, request.chained_timers + timers * (1 + _CHAINED_PER_TIMER)
        self._looked = time.monotonic()

    def objection(self) -> str:
        """The reason to fire no more, or nothing."""
        if self.fired == self._allowed:
            return (
                f"timers keep setting timers that are already due, and {self.fired} have fired in one advance of "
                "time; set each for a later time, and none at the end of the input, when current_watermark() is "
                f"{2**63 - 1}; or raise {_settings.MAX_CHAINED_TIMERS} if the chain does end"
            )
        if time.monotonic() - self._looked > 1:
            self._looked = time.monotonic()
            if os.path.exists(self._request.overdue_file):
                return "its timers were still firing long after the stop; look for one that always sets another"
        return ""
