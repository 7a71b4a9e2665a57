"""The driver's end of its two pipes to the host, which carry a line of JSON for each message."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterator
from typing import Any

_TO_HOST, _FROM_HOST = 3, 4


class Channel:
    def __init__(self) -> None:
        for descriptor in (_TO_HOST, _FROM_HOST):
            os.set_inheritable(descriptor, False)
        self._writer = open(_TO_HOST, "wb", closefd=False)  # noqa: SIM115
        self._lock = threading.Lock()

    def send(self, kind: str, **fields: Any) -> None:
        line = json.dumps({"kind": kind, **fields}).encode() + b"\n"
        with self._lock:
            self._writer.write(line)
            self._writer.flush()

    def messages(self) -> Iterator[dict[str, Any]]:
        """They end with the host."""
        with open(_FROM_HOST, "rb", closefd=False) as reader:
            yield from map(json.loads, reader)
