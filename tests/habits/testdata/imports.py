from pyflink.common import Duration, Encoder, Row, SimpleStringSchema, Time, Types, WatermarkStrategy
from pyflink.common.serialization import JsonRowDeserializationSchema
from pyflink.common.typeinfo import RowTypeInfo
from pyflink.common.watermark_strategy import TimestampAssigner
from pyflink.datastream import *
from pyflink.datastream import OutputTag, StreamExecutionEnvironment, TimeCharacteristic
from pyflink.datastream.connectors import FlinkKafkaConsumer
from pyflink.datastream.connectors.kafka import KafkaOffsetsInitializer, KafkaSource
from pyflink.datastream.functions import AggregateFunction, KeyedProcessFunction, SourceFunction
from pyflink.datastream.state import ValueStateDescriptor
from pyflink.datastream.window import TimeWindow, Trigger, TriggerResult, TumblingEventTimeWindows
from pyflink.java_gateway import get_gateway
from pyflink.table.expressions import col, lit
import pyflink.table.descriptors as descriptors

SOURCE = KafkaSource.builder().set_topics("t").set_starting_offsets(KafkaOffsetsInitializer.earliest()).build()
ROW = Types.ROW_NAMED(["a"], [Types.LIST(Types.INT())])
WINDOW = TumblingEventTimeWindows.of(Time.seconds(5))
TAG, SLACK, MODE = OutputTag("late", ROW), Duration.of_seconds(2), TimeCharacteristic.EventTime


class Alerts(KeyedProcessFunction[str, Row, str], SourceFunction):
    def process_element(self, value, ctx: KeyedProcessFunction.Context):
        yield value


class Sum(AggregateFunction[Row, float, float]):
    def create_accumulator(self):
        return 0

    def add(self, value, acc):
        return acc + value[1]

    def get_result(self, acc):
        return acc * Time.seconds(1).to_milliseconds() / 1000


class NeedsTheJvm(Sum):
    def get_result(self, acc):
        return get_gateway().jvm


class Eager(Trigger):
    def on_element(self, element, timestamp, window, ctx):
        return TriggerResult.FIRE
