"""Functions whose results change if a row is lost, doubled or moved."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

DELAY = float(os.environ.get("DELAY", "0"))
HANG_ONCE = os.environ.get("HANG_ONCE")


def dawdle() -> None:
    if DELAY:
        time.sleep(DELAY)
    if HANG_ONCE:
        with suppress(FileNotFoundError):
            os.remove(HANG_ONCE)
            time.sleep(600)


class Digest:
    def create_accumulator(self) -> int:
        return 7

    def add(self, value: int, acc: int) -> int:
        dawdle()
        return (acc * 31 + value) % 1_000_003

    def get_result(self, acc: int) -> int:
        return acc

    def merge(self, a: int, b: int) -> int:
        return (a * 31 + b) % 1_000_003


def is_kept(row: Any) -> bool:
    dawdle()
    return bool(row.v % 5)


def twice(row: Any) -> Iterator[dict[str, Any]]:
    yield {"k": row.k, "v": row.v, "ts": row.ts}
    yield {"k": row.k, "v": row.v + 1, "ts": row.ts}
