from pyflink.common import Duration, Time, Types, WatermarkStrategy
from pyflink.common.watermark_strategy import TimestampAssigner
from pyflink.datastream import AggregateFunction, ProcessWindowFunction, StreamExecutionEnvironment
from pyflink.datastream.functions import AllWindowFunction
from pyflink.datastream.window import *

KIND = Types.TUPLE([Types.STRING(), Types.INT(), Types.LONG()])


class Third(TimestampAssigner):
    def extract_timestamp(self, value, record_timestamp):
        return value[2]


class Gap(SessionWindowTimeGapExtractor):
    def extract(self, element):
        return element[1] * 100


class Show(ProcessWindowFunction):
    def process(self, key, context, elements):
        yield key, context.window().start, context.window().end, sorted(elements)


class Count(AggregateFunction):
    def create_accumulator(self):
        return 0

    def add(self, value, count):
        return count + len(value)

    def get_result(self, count):
        return count

    def merge(self, a, b):
        return a + b


class Total(AllWindowFunction):
    def apply(self, window, inputs):
        yield f"{window.end}: {sum(each[1] for each in inputs)}"


def add(a, b):
    return a[0], a[1] + b[1], max(a[2], b[2])


env = StreamExecutionEnvironment.get_execution_environment().set_parallelism(1)
rows = [("a", 1, 100), ("b", 2, 150), ("a", 9, 400), ("a", 4, 1200), ("b", 5, 1900), ("a", 6, 2500), ("b", 7, 4100)]
strategy = WatermarkStrategy.for_bounded_out_of_orderness(Duration.of_minutes(1)).with_idleness(Duration.of_seconds(30))
timed = env.from_collection(rows, KIND).assign_timestamps_and_watermarks(strategy.with_timestamp_assigner(Third()))
keyed = timed.key_by(lambda row: row[0])

keyed.window(SlidingEventTimeWindows.of(Time.seconds(2), Time.seconds(1))).reduce(add).print("sliding")
keyed.window(TumblingEventTimeWindows.of(Time.seconds(2), Time.milliseconds(300))).reduce(add, Show()).print("offset")
keyed.window(EventTimeSessionWindows.with_gap(Time.seconds(1))).aggregate(Count(), Show()).print("session")
keyed.window(EventTimeSessionWindows.with_dynamic_gap(Gap())).process(Show()).print("dynamic")
keyed.window(EventTimeSessionWindows.with_dynamic_gap(Gap())).aggregate(Count(), output_type=Types.DOUBLE()).print("gaps")
keyed.window(GlobalWindows.create()).trigger(CountTrigger.of(2)).reduce(add).print("global")
keyed.window(GlobalWindows.create()).trigger(PurgingTrigger.of(CountTrigger.of(2))).reduce(add).print("purging")
keyed.window(TumblingEventTimeWindows.of(Time.seconds(5))).trigger(EventTimeTrigger()).allowed_lateness(10).reduce(add).print()
seconds = keyed.window(TumblingEventTimeWindows.of(Time.seconds(1))).reduce(add)
seconds.window_all(TumblingEventTimeWindows.of(Time.seconds(2))).apply(Total(), Types.STRING()).print("again")
timed.key_by(lambda row: (row[0], row[1] % 2)).window(TumblingEventTimeWindows.of(Time.seconds(9))).aggregate(Count(), Show()).print("pair")
env.execute()
