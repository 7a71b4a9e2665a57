"""Declared types, in PyFlink's three spellings: `Types`, `DataTypes` and SQL text."""

from __future__ import annotations

from transom._datatypes import DataType, DataTypes
from transom._shape import Shape, shape_of
from transom._sqltypes import parse
from transom._typeinfo import TypeInformation, Types

__all__ = ["DataType", "DataTypes", "Shape", "TypeInformation", "Types", "describe"]


def describe(declared: object) -> Shape | None:
    """Reduce a declared type to its shape.

    The answer is None for a type that is or holds a pickled or unknown one. A type that contradicts
    itself, such as DECIMAL(2, 5), raises ValueError.

    >>> describe("ARRAY<BIGINT>") == describe(Types.LIST(Types.LONG()))
    True
    """
    return shape_of(parse(declared) if isinstance(declared, str) else declared)
