"""KafkaSink, and the FlinkKafkaProducer that came before it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from transom._base import missing
from transom._job import verdicts
from transom._job.connector import DeliveryGuarantee, Sink, Writing
from transom._job.kafkaproperties import Properties
from transom._job.schemas import Encoding, SerializationSchema
from transom._standin import StandIn
from transom._typeinfo import TypeInformation, Types
from transom.row import Row


class Semantic(Enum):
    EXACTLY_ONCE = 0
    AT_LEAST_ONCE = 1
    NONE = 2


class KafkaTopicSelector:
    def apply(self, data: Any) -> str:
        raise missing(self, "apply")


@dataclass
class KafkaRecordSerializationSchema(SerializationSchema):
    _topic: str = ""
    _value: object = None
    _key: object = None

    @staticmethod
    def builder() -> KafkaRecordSerializationSchemaBuilder:
        return KafkaRecordSerializationSchemaBuilder()


class KafkaRecordSerializationSchemaBuilder:
    def __init__(self) -> None:
        self._topic = ""
        self._value: object = None
        self._key: object = None

    def set_topic(self, topic: str) -> KafkaRecordSerializationSchemaBuilder:
        self._topic = topic
        return self

    def set_topic_selector(
        self, topic_selector: Callable[[Any], str] | KafkaTopicSelector
    ) -> KafkaRecordSerializationSchemaBuilder:
        verdicts.refuse("set_topic_selector", "filter the stream for each topic, and give each a sink with set_topic")
        return self.set_topic("selected")

    def set_key_serialization_schema(
        self, key_serialization_schema: SerializationSchema
    ) -> KafkaRecordSerializationSchemaBuilder:
        self._key = key_serialization_schema
        return self

    def set_value_serialization_schema(
        self, value_serialization_schema: SerializationSchema
    ) -> KafkaRecordSerializationSchemaBuilder:
        self._value = value_serialization_schema
        return self

    def build(self) -> KafkaRecordSerializationSchema:
        return KafkaRecordSerializationSchema(self._topic, self._value, self._key)


@dataclass
class _KeyedEncoder:
    """Both schemas get the whole value."""

    encode_key: Callable[[Any], Any] | None
    encode_value: Callable[[Any], Any] | None

    def __call__(self, value: Any) -> Row:
        key = value if self.encode_key is None else self.encode_key(value)
        return Row(key=key, value=value if self.encode_value is None else self.encode_value(value))


def _encoding_of(schema: object, values: TypeInformation) -> Encoding:
    if isinstance(schema, SerializationSchema):
        return schema._encoding(values)
    if not isinstance(schema, StandIn):
        verdicts.object_to("a Kafka sink needs a serialization schema for its values, such as SimpleStringSchema()")
    return Encoding(Types.STRING())


class _TopicSink(Sink):
    """Whatever guarantee it asks for, it writes in transactions if the job has checkpoints."""

    def __init__(self, records: KafkaRecordSerializationSchema, properties: Properties) -> None:
        self._records = records
        self._properties = properties
        # Whether a value's event time is its record's timestamp.
        self._stamps = True

    def _writing(self, values: TypeInformation) -> Writing:
        if not self._records._topic:
            verdicts.object_to("a Kafka sink needs a topic")
        is_keyed = self._records._key is not None
        connection = self._properties.copy().take_connection()
        settings = {
            "topic": self._records._topic,
            "keyed": is_keyed,
            "stamps": self._stamps,
            "creates": True,
            **connection,
        }
        value = _encoding_of(self._records._value, values)
        if not is_keyed:
            return Writing("kafka", settings, value.encode, value.type)
        key = _encoding_of(self._records._key, values)
        row = Types.ROW_NAMED(["key", "value"], [key.type, value.type])
        return Writing("kafka", settings, _KeyedEncoder(key.encode, value.encode), row)


class KafkaSink(_TopicSink):
    @staticmethod
    def builder() -> KafkaSinkBuilder:
        return KafkaSinkBuilder()

    def get_transformer(self) -> None:
        return None


class KafkaSinkBuilder:
    def __init__(self) -> None:
        self._properties = Properties()
        self._records = KafkaRecordSerializationSchema()

    def set_bootstrap_servers(self, bootstrap_servers: str) -> KafkaSinkBuilder:
        return self.set_property("bootstrap.servers", bootstrap_servers)

    def set_delivery_guarantee(self, delivery_guarantee: DeliveryGuarantee) -> KafkaSinkBuilder:
        return self

    set_transactional_id_prefix = verdicts.ignored("set_transactional_id_prefix")

    def set_record_serializer(self, record_serializer: KafkaRecordSerializationSchema) -> KafkaSinkBuilder:
        if isinstance(record_serializer, KafkaRecordSerializationSchema):
            self._records = record_serializer
        else:
            verdicts.object_to("set_record_serializer needs what KafkaRecordSerializationSchema.builder() builds")
        return self

    def set_property(self, key: str, value: str) -> KafkaSinkBuilder:
        self._properties.update({key: value})
        return self

    def build(self) -> KafkaSink:
        return KafkaSink(self._records, self._properties.copy())


class FlinkKafkaProducer(_TopicSink):
    def __init__(
        self,
        topic: str,
        serialization_schema: SerializationSchema,
        producer_config: Mapping[str, object],
        kafka_producer_pool_size: int = 5,
        semantic: Semantic = Semantic.AT_LEAST_ONCE,
    ) -> None:
        super().__init__(KafkaRecordSerializationSchema(topic, serialization_schema), Properties())
        self._properties.update(producer_config)
        self._stamps = False

    def set_log_failures_only(self, log_failures_only: bool) -> FlinkKafkaProducer:
        if log_failures_only:
            verdicts.refuse(
                "set_log_failures_only(True)", "remove it: a job waits for a lost broker, and drops no record"
            )
        return self

    def set_write_timestamp_to_kafka(self, write_timestamp_to_kafka: bool) -> FlinkKafkaProducer:
        self._stamps = write_timestamp_to_kafka
        return self

    set_flush_on_checkpoint = verdicts.ignored("set_flush_on_checkpoint")
    ignore_failures_after_transaction_timeout = verdicts.ignored("ignore_failures_after_transaction_timeout")
