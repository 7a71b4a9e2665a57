"""Names a setting in the caller's own terms: as a flag for the command, and as a Go option for the library."""

from __future__ import annotations

import os
from typing import NamedTuple


class Setting(NamedTuple):
    flag: str
    option: str

    def __str__(self) -> str:
        return self.flag if os.environ.get("TRANSOM_ADVICE") == "flags" else self.option


REQUIREMENT = Setting("--requirement", "bridge.Requirements")
PANDAS_REQUIREMENT = Setting("--requirement pandas", 'bridge.Requirements("pandas")')
CHECKPOINT = Setting("--checkpoint", "engine.Checkpoint")
LOAD_WHOLE = Setting("--load whole", "bridge.Load(bridge.LoadWhole)")
VALUE = Setting("--value", "bridge.Value")
TRIGGER = Setting("--trigger", "engine.Trigger(py.Trigger(...))")
KEY = Setting("--key or --key-fn", "engine.Stream.KeyBy")
PROCESS = Setting("--process", "engine.Stream.Process")
MAX_CHAINED_TIMERS = Setting("--max-chained-timers", "engine.MaxChainedTimers")
