"""Totals for each page and ten seconds, by FlinkKafkaConsumer and FlinkKafkaProducer."""

import json
import sys

from pyflink.common import Configuration, Duration, SimpleStringSchema, Time, Types, WatermarkStrategy
from pyflink.common.watermark_strategy import TimestampAssigner
from pyflink.datastream import ProcessWindowFunction, StreamExecutionEnvironment
from pyflink.datastream.connectors import FlinkKafkaConsumer, FlinkKafkaProducer
from pyflink.datastream.connectors.kafka import Semantic
from pyflink.datastream.window import TumblingEventTimeWindows


class CallTime(TimestampAssigner):
    def extract_timestamp(self, value, record_timestamp):
        return value["ts"]


class Total(ProcessWindowFunction):
    def process(self, key, context, elements):
        total = {"page": key, "v": sum(call["v"] for call in elements), "tips": 0}
        yield json.dumps(total, separators=(",", ":"))


brokers, calls, totals, group, location = sys.argv[1:]
configuration = Configuration()
configuration.set_string("state.checkpoints.dir", location)
env = StreamExecutionEnvironment.get_execution_environment(configuration)
env.add_jars("file:///opt/flink/lib/flink-sql-connector-kafka.jar")
env.enable_checkpointing(100)

properties = {"bootstrap.servers": brokers, "auto.offset.reset": "earliest", "session.timeout.ms": "6000"}
if group:
    properties["group.id"] = group
watermarks = WatermarkStrategy.for_bounded_out_of_orderness(Duration.of_seconds(1))
producer = FlinkKafkaProducer(
    totals,
    SimpleStringSchema(),
    {"bootstrap.servers": brokers, "transaction.timeout.ms": "60000"},
    semantic=Semantic.EXACTLY_ONCE,
)
(
    env.add_source(FlinkKafkaConsumer(calls, SimpleStringSchema(), properties))
    .map(json.loads)
    .assign_timestamps_and_watermarks(watermarks.with_timestamp_assigner(CallTime()))
    .key_by(lambda call: call["page"])
    .window(TumblingEventTimeWindows.of(Time.seconds(10)))
    .process(Total(), Types.STRING())
    .add_sink(producer)
)
env.execute()
