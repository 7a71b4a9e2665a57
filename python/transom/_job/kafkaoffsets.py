"""Where a Kafka source starts and stops."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from transom._base import Value
from transom._job import verdicts


class KafkaTopicPartition(Value):
    def __init__(self, topic: str, partition: int) -> None:
        self._topic = topic
        self._partition = partition


class KafkaOffsetResetStrategy(Enum):
    LATEST = 0
    EARLIEST = 1
    NONE = 2


@dataclass
class KafkaOffsetsInitializer:
    """A partition's offset is the first to be known of: the given one, that of the time, and the group's."""

    _otherwise: KafkaOffsetResetStrategy
    _offsets: dict[str, dict[str, int]] | None = None
    _time: int | None = None
    _is_committed: bool = False

    @staticmethod
    def earliest() -> KafkaOffsetsInitializer:
        return KafkaOffsetsInitializer(KafkaOffsetResetStrategy.EARLIEST)

    @staticmethod
    def latest() -> KafkaOffsetsInitializer:
        return KafkaOffsetsInitializer(KafkaOffsetResetStrategy.LATEST)

    @staticmethod
    def timestamp(timestamp: int) -> KafkaOffsetsInitializer:
        return KafkaOffsetsInitializer(KafkaOffsetResetStrategy.LATEST, _time=int(timestamp))

    @staticmethod
    def committed_offsets(
        offset_reset_strategy: KafkaOffsetResetStrategy = KafkaOffsetResetStrategy.NONE,
    ) -> KafkaOffsetsInitializer:
        return KafkaOffsetsInitializer(offset_reset_strategy, _is_committed=True)

    @staticmethod
    def offsets(
        offsets: Mapping[KafkaTopicPartition, int],
        offset_reset_strategy: KafkaOffsetResetStrategy = KafkaOffsetResetStrategy.EARLIEST,
    ) -> KafkaOffsetsInitializer:
        by_topic: dict[str, dict[str, int]] = {}
        for place, offset in offsets.items():
            if offset < 0:
                verdicts.refuse("a negative offset", "leave that partition to the offset reset strategy")
            by_topic.setdefault(place._topic, {})[str(place._partition)] = int(offset)
        return KafkaOffsetsInitializer(offset_reset_strategy, by_topic, _is_committed=True)

    def _settings(self, group: str) -> dict[str, Any]:
        if self._is_committed and self._offsets is None and not group:
            verdicts.object_to("committed offsets are those of a group; give the source a group.id")
        return {
            "offsets": self._offsets,
            "time": self._time,
            "committed": self._is_committed and bool(group),
            "otherwise": self._otherwise.name.lower(),
        }
