"""The sources and sinks that need no connector: collections, numbers, printing and collecting."""

from __future__ import annotations

import base64
import pickle
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from transom._describing import summary
from transom._job import verdicts
from transom._job.connector import Reading, Sink, Source, Writing
from transom._job.declared import INTEGER_BITS, Convert, converter, to_float32
from transom._job.printing import java_double, printed_text, shortest_float32
from transom._pickles import save
from transom._typeinfo import RowTypeInfo, TypeInformation, Types

__all__ = ["NumberSequenceSource"]


@dataclass
class NumberSequenceSource(Source):
    """Both ends are included."""

    start: int
    end: int

    def _reading(self) -> Reading:
        if self.start > self.end:
            raise ValueError(f"a sequence's start, {self.start}, cannot be after its end, {self.end}")
        return Reading("sequence", {"start": int(self.start), "end": int(self.end)}, Types.LONG())


class Collection(Source):
    def __init__(self, values: Iterable[Any], declared: TypeInformation) -> None:
        convert = converter(declared, _row_fields() if isinstance(declared, RowTypeInfo) else {Types.STRING(): _text})
        self._type = declared
        self._pickles = [_pickle_element(number, convert(value)) for number, value in enumerate(values)]

    def _reading(self) -> Reading:
        return Reading("collection", {"values": self._pickles}, self._type, _unpickle_element)


def _pickle_element(number: int, value: Any) -> str:
    try:
        return base64.b64encode(save(value)).decode()
    except Exception as error:
        raise TypeError(f"element {number} of the collection cannot be pickled: {summary(error)}") from None


def _unpickle_element(pickled: bytes) -> list[Any]:
    return [pickle.loads(pickled)]


def _text(value: Any) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return java_double(value)
    return None if value is None else str(value)


def _row_fields() -> dict[TypeInformation, Convert]:
    """Java converts a collection, and has other rules than those for a function's results."""
    fields: dict[TypeInformation, Convert] = {
        kind: partial(_or_none, kind, int, converter(kind)) for kind in INTEGER_BITS
    }
    return fields | {
        Types.STRING(): _text,
        Types.BOOLEAN(): partial(_or_none, Types.BOOLEAN(), bool, bool),
        Types.DOUBLE(): partial(_or_none, Types.DOUBLE(), float, float),
        Types.FLOAT(): partial(_or_none, Types.FLOAT(), float, to_float32),
    }


def _or_none(declared: TypeInformation, kind: type, convert: Convert, value: Any) -> Any:
    if isinstance(value, kind):
        return convert(value)
    verdicts.warn(
        f"as in PyFlink, the collection's {type(value).__name__} values are None in a field of the type {declared}"
    )
    return None


@dataclass
class Print(Sink):
    identifier: str | None

    def _writing(self, values: TypeInformation) -> Writing:
        prefix = f"{self.identifier}> " if self.identifier else ""
        return Writing("print", {"prefix": prefix}, printed_text(values), Types.STRING())


class Collect(Sink):
    def _writing(self, values: TypeInformation) -> Writing:
        encode = partial(_pickle_result, converter(values, {Types.FLOAT(): shortest_float32}))
        return Writing("collect", {}, encode, Types.PRIMITIVE_ARRAY(Types.BYTE()))


def _pickle_result(convert: Convert, value: Any) -> bytes:
    return save(convert(value))


class Discard(Sink):
    """Ends a stream that nothing reads, whose functions run for their effects."""

    def _writing(self, values: TypeInformation) -> Writing:
        return Writing("discard", {}, _nothing, Types.BOOLEAN())


def _nothing(_: Any) -> bool:
    return False


def project(positions: tuple[int, ...], value: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple([value[at] for at in positions])
