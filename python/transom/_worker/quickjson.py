"""A shorter way through json.loads, which is where the usual job spends most of its time."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from transom._compiling.library import name_of


@contextmanager
def quick_json() -> Iterator[None]:
    """Meanwhile a text goes straight to json's own scanner, unless someone has changed how json.loads works."""
    if name_of(json.loads) != "json.loads":
        yield
        return
    decoder = vars(json)["_default_decoder"]
    scan, decode_in_full = decoder.scan_once, decoder.decode

    def decode(text: str) -> Any:
        try:
            value, end = scan(text, 0)
            if end == len(text) or not text[end:].strip(" \t\n\r"):
                return value
        except Exception:
            pass  # The full way skips leading blanks, or raises its own error.
        return decode_in_full(text)

    decoder.decode = decode
    try:
        yield
    finally:
        del decoder.decode
