"""The sources, sinks and aggregates that a Go program lends to a script, by name."""

from __future__ import annotations

from dataclasses import dataclass

from transom._job.connector import Reading, Sink, Source, Writing
from transom._job.declared import unchanged
from transom.types import TypeInformation, Types

__all__ = ["aggregate", "sink", "source"]


@dataclass
class LentSource(Source):
    name: str

    def _reading(self) -> Reading:
        return Reading("lent", {"name": self.name}, Types.PICKLED_BYTE_ARRAY())


@dataclass
class LentSink(Sink):
    name: str

    def _writing(self, values: TypeInformation) -> Writing:
        return Writing("lent", {"name": self.name}, unchanged, values)


@dataclass
class LentAggregate:
    name: str


def source(name: str) -> Source:
    """For `from_source`. A Go struct arrives as a Row with its columns' names, and any other value as it is."""
    return LentSource(name)


def sink(name: str) -> Sink:
    """For `sink_to`. A Go struct takes the fields of a named Row, a dict or an object."""
    return LentSink(name)


def aggregate(name: str) -> LentAggregate:
    """For a window's `aggregate`, with a window function or without."""
    return LentAggregate(name)
