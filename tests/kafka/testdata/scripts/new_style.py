"""Totals for each page and ten seconds, by KafkaSource and KafkaSink."""

import sys

from pyflink.common import Configuration, Duration, Row, Time, Types, WatermarkStrategy
from pyflink.common.watermark_strategy import TimestampAssigner
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.datastream.connectors.base import DeliveryGuarantee
from pyflink.datastream.connectors.kafka import (
    KafkaOffsetResetStrategy,
    KafkaOffsetsInitializer,
    KafkaRecordSerializationSchema,
    KafkaSink,
    KafkaSource,
)
from pyflink.datastream.formats.json import JsonRowDeserializationSchema, JsonRowSerializationSchema
from pyflink.datastream.window import TumblingEventTimeWindows

CALL = Types.ROW_NAMED(["page", "v", "ts"], [Types.STRING(), Types.LONG(), Types.LONG()])
TOTAL = Types.ROW_NAMED(["page", "v", "tips"], [Types.STRING(), Types.LONG(), Types.INT()])


class CallTime(TimestampAssigner):
    def extract_timestamp(self, value, record_timestamp):
        return value.ts


def main(brokers, calls, totals, group, location):
    configuration = Configuration()
    configuration.set_string("execution.checkpointing.dir", location)
    env = StreamExecutionEnvironment.get_execution_environment(configuration)
    env.enable_checkpointing(100)
    source = (
        KafkaSource.builder()
        .set_bootstrap_servers(brokers)
        .set_topics(calls)
        .set_property("session.timeout.ms", "6000")
        .set_value_only_deserializer(JsonRowDeserializationSchema.builder().type_info(CALL).build())
    )
    if group:
        committed = KafkaOffsetsInitializer.committed_offsets(KafkaOffsetResetStrategy.EARLIEST)
        source.set_group_id(group).set_starting_offsets(committed)
    records = (
        KafkaRecordSerializationSchema.builder()
        .set_topic(totals)
        .set_value_serialization_schema(JsonRowSerializationSchema.builder().with_type_info(TOTAL).build())
    )
    sink = (
        KafkaSink.builder()
        .set_bootstrap_servers(brokers)
        .set_record_serializer(records.build())
        .set_delivery_guarantee(DeliveryGuarantee.EXACTLY_ONCE)
        .set_transactional_id_prefix("totals")
    )
    watermarks = WatermarkStrategy.for_bounded_out_of_orderness(Duration.of_seconds(1))
    (
        env.from_source(source.build(), watermarks.with_timestamp_assigner(CallTime()), "calls")
        .map(lambda call: Row(page=call.page, v=call.v, tips=0), output_type=TOTAL)
        .key_by(lambda total: total.page)
        .window(TumblingEventTimeWindows.of(Time.seconds(10)))
        .reduce(lambda a, b: Row(page=a.page, v=a.v + b.v, tips=0), output_type=TOTAL)
        .sink_to(sink.build())
    )
    env.execute("totals")


if __name__ == "__main__":
    main(*sys.argv[1:])
