from typing import Any

from transom import AggregateFunction


class Joined(AggregateFunction):
    """Keeps the rows of a window, and gives the start and length of each one's text."""

    def create_accumulator(self) -> list[Any]:
        return []

    def add(self, value: Any, acc: list[Any]) -> list[Any]:
        return [*acc, value]

    def get_result(self, acc: list[Any]) -> str:
        return " ".join(f"{at}" if text is None else f"{at}:{text[:2]}:{len(text)}" for text, at in acc)

    def merge(self, a: list[Any], b: list[Any]) -> list[Any]:
        return a + b
