"""Each shop's largest paid order of the minute. The service lends it an input, an aggregate and an output."""

from pyflink.common import Duration, Row, Time, Types, WatermarkStrategy
from pyflink.common.watermark_strategy import TimestampAssigner
from pyflink.datastream import ProcessWindowFunction, StreamExecutionEnvironment
from pyflink.datastream.window import TumblingEventTimeWindows

from transom import lent

PEAK = Types.ROW_NAMED(["shop", "minute", "euros"], [Types.STRING(), Types.LONG(), Types.DOUBLE()])


class Placed(TimestampAssigner):
    def extract_timestamp(self, order, record_timestamp):
        return order.second * 1000


class Report(ProcessWindowFunction):
    def process(self, shop, context, largest):
        yield Row(shop, context.window().start // 60_000, next(iter(largest)) / 100)


env = StreamExecutionEnvironment.get_execution_environment()
watermarks = WatermarkStrategy.for_bounded_out_of_orderness(Duration.of_seconds(5)).with_timestamp_assigner(Placed())
orders = env.from_source(lent.source("orders"), watermarks, "orders")
minutes = orders.filter(lambda o: o.paid).key_by(lambda o: o.shop).window(TumblingEventTimeWindows.of(Time.minutes(1)))
minutes.aggregate(lent.aggregate("largest"), Report(), output_type=PEAK).sink_to(lent.sink("peaks"))
env.execute()
