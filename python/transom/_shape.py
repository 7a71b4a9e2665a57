"""Shape: a declared type reduced to what decides its Arrow type."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    """A type, whichever way it was declared.

    `kind` is one of bool, int8, int16, int32, int64, float32, float64, string, binary, decimal, date,
    time, timestamp, timestamp_ltz, list, map, row and tuple. A list has the field "element", a map
    "key" and "value"; unnamed fields are f0, f1 and so on. `precision` counts a decimal's digits or a
    time's fractional digits.
    """

    kind: str
    fields: tuple[tuple[str, Shape], ...] = ()
    precision: int = 0
    scale: int = 0


class Declared:
    """A declared type."""

    def _shape(self) -> Shape | None:
        return None


def shape_of(declared: object) -> Shape | None:
    """The shape of a declared type; None for anything else."""
    return declared._shape() if isinstance(declared, Declared) else None


def nested(kind: str, members: Iterable[tuple[str, object]]) -> Shape | None:
    """The shape of a container, or None if one of its members has none."""
    fields = []
    for name, member in members:
        shape = shape_of(member)
        if shape is None:
            return None
        fields.append((name, shape))
    return Shape(kind, tuple(fields))
