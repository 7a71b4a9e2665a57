"""Functions whose results change if a row is lost, doubled or moved."""

import os
import random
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


def parse(row: Any) -> dict[str, Any]:
    return {"k": row.k, "v": row.v + 1, "ts": row.ts}


def stamp(order: dict[str, Any]) -> Any:
    return order["ts"]


def key(order: dict[str, Any]) -> Any:
    return order["k"]


def with_decoy(order: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield order
    yield {**order, "v": 0}


def drops_decoys_by_chance(order: dict[str, Any]) -> bool:
    return bool(order["v"]) or random.random() < 0.5


class Spending:
    """It compiles, and leaves some rows to Python."""

    def create_accumulator(self) -> dict[str, int]:
        return {"digest": 7, "rows": 0}

    def add(self, order: dict[str, Any], acc: dict[str, int]) -> dict[str, int]:
        factor = 2**62 if order["v"] % 50 == 0 else 31
        acc["digest"] = (acc["digest"] * factor + order["v"]) % 1_000_003
        acc["rows"] += 1
        return acc

    def get_result(self, acc: dict[str, int]) -> int:
        return acc["digest"] * 1000 + acc["rows"]


class Values:
    def create_accumulator(self) -> list[int]:
        return []

    def add(self, order: dict[str, Any], acc: list[int]) -> list[int]:
        dawdle()
        if order["v"]:
            acc.append(order["v"])
        return acc

    def get_result(self, acc: list[int]) -> int:
        return sum(place * value for place, value in enumerate(acc, 1))
