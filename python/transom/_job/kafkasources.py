"""KafkaSource, and the FlinkKafkaConsumer that came before it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from transom._job import verdicts
from transom._job.connector import Reading, Source
from transom._job.kafkaoffsets import KafkaOffsetResetStrategy, KafkaOffsetsInitializer, KafkaTopicPartition
from transom._job.kafkaproperties import Properties
from transom._job.schemas import Decoding, DeserializationSchema, SimpleStringSchema
from transom._standin import StandIn
from transom._typeinfo import TypeInformation


class _TopicSource(Source):
    """What the two styles have in common. A mistake is recorded where one is made, so that it has that line."""

    def __init__(self, topics: Iterable[str], schema: object, properties: Properties) -> None:
        self._topics = list(dict.fromkeys(topics))
        self._decoding = _decoding_of(schema)
        self._properties = properties
        self._partitions: dict[str, list[int]] | None = None
        self._start = KafkaOffsetsInitializer.earliest()
        self._stop: KafkaOffsetsInitializer | None = None
        self._is_bounded = False
        # These two say whether the group hears how far the job has read: with checkpointing enabled, and without.
        self._commits_with = True
        self._commits_without = False
        self._creates_topics = False

    def _reading(self) -> Reading:
        properties = self._properties.copy()
        group = properties.take("group.id").strip()
        isolation = properties.take_keyword("isolation.level", ("read_committed", "read_uncommitted"), "read_committed")
        settings: dict[str, Any] = {
            "topics": self._topics,
            "partitions": self._partitions,
            "format": self._decoding.format,
            "group": group,
            "start": self._start._settings(group),
            "stop": None if self._stop is None else self._stop._settings(group),
            "commits_with": self._commits_with,
            "commits_without": self._commits_without,
            "uncommitted": isolation == "read_uncommitted",
            "session_timeout": properties.take_count("session.timeout.ms"),
            "creates": self._creates_topics,
            **properties.take_connection(),
        }
        return Reading(
            "kafka", settings, self._decoding.type, self._decoding.decode, self._is_bounded, "kafka_timestamp"
        )


def _decoding_of(schema: object) -> Decoding:
    if isinstance(schema, DeserializationSchema):
        return schema._decoding()
    if not isinstance(schema, StandIn):
        verdicts.object_to("a Kafka source needs a deserialization schema, such as SimpleStringSchema()")
    return SimpleStringSchema()._decoding()


class KafkaSource(_TopicSource):
    @staticmethod
    def builder() -> KafkaSourceBuilder:
        return KafkaSourceBuilder()


class KafkaSourceBuilder:
    def __init__(self) -> None:
        self._properties = Properties()
        self._topics: list[str] = []
        self._partitions: dict[str, list[int]] | None = None
        self._schema: object = None
        self._start = KafkaOffsetsInitializer.earliest()
        self._stop: KafkaOffsetsInitializer | None = None
        self._is_bounded = False

    def set_bootstrap_servers(self, bootstrap_servers: str) -> KafkaSourceBuilder:
        return self.set_property("bootstrap.servers", bootstrap_servers)

    def set_group_id(self, group_id: str) -> KafkaSourceBuilder:
        return self.set_property("group.id", group_id)

    def set_topics(self, *topics: str) -> KafkaSourceBuilder:
        self._topics = list(topics)
        return self

    def set_topic_pattern(self, topic_pattern: str) -> KafkaSourceBuilder:
        verdicts.refuse("set_topic_pattern", "name the topics in set_topics")
        return self.set_topics(topic_pattern)

    def set_partitions(self, partitions: Iterable[KafkaTopicPartition]) -> KafkaSourceBuilder:
        self._partitions = {}
        for topic, partition in sorted((place._topic, place._partition) for place in partitions):
            self._partitions.setdefault(topic, []).append(partition)
        return self.set_topics(*self._partitions)

    def set_starting_offsets(self, starting_offsets_initializer: KafkaOffsetsInitializer) -> KafkaSourceBuilder:
        self._start = starting_offsets_initializer
        return self

    def set_unbounded(self, stopping_offsets_initializer: KafkaOffsetsInitializer) -> KafkaSourceBuilder:
        self._stop = stopping_offsets_initializer
        self._is_bounded = False
        return self

    def set_bounded(self, stopping_offsets_initializer: KafkaOffsetsInitializer) -> KafkaSourceBuilder:
        self._stop = stopping_offsets_initializer
        self._is_bounded = True
        return self

    def set_value_only_deserializer(self, deserialization_schema: DeserializationSchema) -> KafkaSourceBuilder:
        self._schema = deserialization_schema
        return self

    set_client_id_prefix = verdicts.ignored("set_client_id_prefix")

    def set_property(self, key: str, value: str) -> KafkaSourceBuilder:
        return self.set_properties({key: value})

    def set_properties(self, props: Mapping[str, object]) -> KafkaSourceBuilder:
        self._properties.update(props)
        return self

    def build(self) -> KafkaSource:
        if not self._topics or not all(isinstance(topic, str) for topic in self._topics):
            verdicts.object_to('a Kafka source needs its topics, as in set_topics("orders", "refunds")')
            self._topics = []
        properties = self._properties.copy()
        source = KafkaSource(self._topics, self._schema, properties)
        source._partitions = self._partitions
        source._start = self._start
        source._stop = self._stop
        source._is_bounded = self._is_bounded
        source._commits_without = properties.take_switch("enable.auto.commit", default=False)
        on_checkpoints = properties.take_switch("commit.offsets.on.checkpoint", default=True)
        source._commits_with = on_checkpoints or source._commits_without
        return source


class FlinkKafkaConsumer(_TopicSource):
    def __init__(
        self, topics: str | list[str], deserialization_schema: DeserializationSchema, properties: Mapping[str, object]
    ) -> None:
        own = Properties()
        own.update(properties)
        super().__init__([topics] if isinstance(topics, str) else topics, deserialization_schema, own)
        if not self._topics:
            verdicts.object_to("a Kafka source needs a topic")
        reset = own.take_keyword("auto.offset.reset", ("earliest", "latest", "none"), "latest")
        # With no group, the strategy alone decides.
        self._group_start = KafkaOffsetsInitializer(
            KafkaOffsetResetStrategy[reset.upper()], _is_committed=reset == "none" or "group.id" in properties
        )
        self._start = self._group_start
        self._commits_without = own.take_switch("enable.auto.commit", default=True)
        self._creates_topics = own.take_switch("allow.auto.create.topics", default=True)

    def _starting(self, start: KafkaOffsetsInitializer) -> FlinkKafkaConsumer:
        self._start = start
        return self

    def set_start_from_earliest(self) -> FlinkKafkaConsumer:
        return self._starting(KafkaOffsetsInitializer.earliest())

    def set_start_from_latest(self) -> FlinkKafkaConsumer:
        return self._starting(KafkaOffsetsInitializer.latest())

    def set_start_from_timestamp(self, startup_offsets_timestamp: int) -> FlinkKafkaConsumer:
        return self._starting(KafkaOffsetsInitializer.timestamp(startup_offsets_timestamp))

    def set_start_from_group_offsets(self) -> FlinkKafkaConsumer:
        return self._starting(self._group_start)

    def set_commit_offsets_on_checkpoints(self, commit_on_checkpoints: bool) -> FlinkKafkaConsumer:
        self._commits_with = commit_on_checkpoints
        return self

    def disable_filter_restored_partitions_with_subscribed_topics(self) -> FlinkKafkaConsumer:
        verdicts.refuse(
            "disable_filter_restored_partitions_with_subscribed_topics", "name every topic that is to be read"
        )
        return self

    def get_produced_type(self) -> TypeInformation:
        return self._decoding.type
