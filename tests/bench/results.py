"""Keeps each case's figures in a file, so that the benchmark can be run in pieces."""

import json
from dataclasses import asdict, dataclass, field
from statistics import median

from measuring import WORK

FILE = WORK / "results.json"


@dataclass
class Result:
    rows: int
    unit: str
    samples: list[float] = field(default_factory=list)
    megabytes: float = 0

    @property
    def value(self) -> float:
        return median(self.samples)

    @property
    def rate(self) -> float:
        return self.rows / self.value


def load() -> dict[str, Result]:
    stored = json.loads(FILE.read_text()) if FILE.exists() else {}
    return {name: Result(**fields) for name, fields in stored.items()}


def save(results: dict[str, Result]) -> None:
    """Replaces these cases' figures, and keeps the others'."""
    merged = load() | results
    FILE.write_text(json.dumps({name: asdict(result) for name, result in merged.items()}, indent=1))
