"""What a source or a sink tells the plan about itself."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from transom._job import verdicts
from transom._job.unsupported import CONNECTOR
from transom.types import TypeInformation, Types

__all__ = ["DeliveryGuarantee", "Sink", "SinkFunction", "Source", "SourceFunction"]


@dataclass
class Reading:
    """The host gives one value for each row, which is text, bytes or a number."""

    # The host's name for the connector, and its settings as JSON. Only the host sees those, so they may hold a secret.
    connector: str
    settings: dict[str, Any] = field(repr=False)
    # That of the stream.
    type: TypeInformation
    # It makes any number of the stream's values from one of the host's, in a worker.
    decode: Callable[[Any], Iterable[Any]] | None = None
    is_bounded: bool = True
    # The host's column of the records' own times, if they have any.
    time_column: str = ""


@dataclass
class Writing:
    """The host takes one row for each value."""

    # These two are as in a Reading.
    connector: str
    settings: dict[str, Any] = field(repr=False)
    # It makes the row from a value, in a worker. Without one, the value must be the row.
    encode: Callable[[Any], Any] | None
    # That of the row: a single column "value", or a column for each field of a Row or a tuple.
    type: TypeInformation


class Source:
    """The base of what `from_source` and `add_source` take."""

    def __init__(self, *java: object) -> None:
        """PyFlink's takes a Java class."""

    def _reading(self) -> Reading:
        verdicts.refuse(f"a source of your own ({type(self).__name__})", CONNECTOR)
        return Reading("refused", {}, Types.PICKLED_BYTE_ARRAY())


class Sink:
    """The base of what `sink_to` and `add_sink` take."""

    def __init__(self, *java: object) -> None:
        """PyFlink's takes a Java class."""

    def _writing(self, values: TypeInformation) -> Writing:
        verdicts.refuse(f"a sink of your own ({type(self).__name__})", f"write from a MapFunction, or {CONNECTOR}")
        return Writing("refused", {}, None, values)


SourceFunction = Source
SinkFunction = Sink


class DeliveryGuarantee(Enum):
    EXACTLY_ONCE = 0
    AT_LEAST_ONCE = 1
    NONE = 2
