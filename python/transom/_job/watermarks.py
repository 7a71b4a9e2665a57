"""How a script asks for event time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from transom._job import verdicts
from transom.time import Duration

__all__ = ["WatermarkStrategy"]


@dataclass
class WatermarkStrategy:
    """Its times are in milliseconds. With no bound there are no watermarks."""

    _bound: int | None
    _idle: int = 0
    _timestamp_assigner: Any = None

    @staticmethod
    def for_monotonous_timestamps() -> WatermarkStrategy:
        return WatermarkStrategy(0)

    @staticmethod
    def for_bounded_out_of_orderness(max_out_of_orderness: Duration) -> WatermarkStrategy:
        return WatermarkStrategy(max_out_of_orderness.to_milliseconds())

    @staticmethod
    def no_watermarks() -> WatermarkStrategy:
        return WatermarkStrategy(None)

    def with_timestamp_assigner(self, timestamp_assigner: Any) -> WatermarkStrategy:
        self._timestamp_assigner = timestamp_assigner
        return self

    def with_idleness(self, idle_timeout: Duration) -> WatermarkStrategy:
        return replace(self, _idle=idle_timeout.to_milliseconds())

    with_watermark_alignment = verdicts.ignored("with_watermark_alignment")
