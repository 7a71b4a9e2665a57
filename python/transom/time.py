"""Lengths of time and points in time, as PyFlink spells them."""

from __future__ import annotations

from transom._base import Value

__all__ = ["Duration", "Instant", "Time"]

_NANOS_PER_MILLI = 1_000_000


class Time(Value):
    """A length of time in milliseconds."""

    def __init__(self, milliseconds: int) -> None:
        self._milliseconds = milliseconds

    @staticmethod
    def milliseconds(milliseconds: int) -> Time:
        return Time(milliseconds)

    @staticmethod
    def seconds(seconds: int) -> Time:
        return Time(seconds * 1000)

    @staticmethod
    def minutes(minutes: int) -> Time:
        return Time(minutes * 60_000)

    @staticmethod
    def hours(hours: int) -> Time:
        return Time(hours * 3_600_000)

    @staticmethod
    def days(days: int) -> Time:
        return Time(days * 86_400_000)

    def to_milliseconds(self) -> int:
        return self._milliseconds

    def __str__(self) -> str:
        return f"{self._milliseconds} ms"


class Duration(Value):
    """A length of time in nanoseconds."""

    def __init__(self, nanos: int) -> None:
        self._nanos = nanos

    @staticmethod
    def of_nanos(nanos: int) -> Duration:
        return Duration(nanos)

    @staticmethod
    def of_millis(millis: int) -> Duration:
        return Duration(millis * _NANOS_PER_MILLI)

    @staticmethod
    def of_seconds(seconds: int) -> Duration:
        return Duration.of_millis(seconds * 1000)

    @staticmethod
    def of_minutes(minutes: int) -> Duration:
        return Duration.of_millis(minutes * 60_000)

    @staticmethod
    def of_hours(hours: int) -> Duration:
        return Duration.of_millis(hours * 3_600_000)

    @staticmethod
    def of_days(days: int) -> Duration:
        return Duration.of_millis(days * 86_400_000)

    def to_milliseconds(self) -> int:
        return self._nanos // _NANOS_PER_MILLI


class Instant(Value):
    """A point in time: whole seconds since the epoch, and nanoseconds after that."""

    def __init__(self, seconds: int, nanos: int) -> None:
        self.seconds = seconds
        self.nanos = nanos

    @staticmethod
    def of_epoch_milli(epoch_milli: int) -> Instant:
        seconds, millis = divmod(epoch_milli, 1000)
        return Instant(seconds, millis * _NANOS_PER_MILLI)

    def to_epoch_milli(self) -> int:
        return self.seconds * 1000 + self.nanos // _NANOS_PER_MILLI

    def __repr__(self) -> str:
        return f"Instant<{self.seconds}, {self.nanos}>"
