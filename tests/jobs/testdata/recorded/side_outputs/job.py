from pyflink.common import Duration, Row, Time, Types, WatermarkStrategy
from pyflink.common.watermark_strategy import TimestampAssigner
from pyflink.datastream import OutputTag, StreamExecutionEnvironment
from pyflink.datastream.connectors.number_seq import NumberSequenceSource
from pyflink.datastream.functions import *
from pyflink.datastream.window import TumblingEventTimeWindows

BAD = OutputTag("bad", Types.STRING())
LARGE = OutputTag("large", Types.ROW_NAMED(["n", "half"], [Types.INT(), Types.DOUBLE()]))
ANY = OutputTag("any")


class Parse(ProcessFunction):
    def process_element(self, line, ctx: "ProcessFunction.Context"):
        if line.isdigit():
            yield int(line)
        else:
            yield BAD, line


class Stamp(TimestampAssigner):
    def extract_timestamp(self, value, record_timestamp):
        return value * 100


class Later(TimestampAssigner):
    def extract_timestamp(self, value, record_timestamp):
        return record_timestamp + 7


class WithTime(ProcessFunction):
    def process_element(self, value, ctx):
        yield value, ctx.timestamp()


class Split(KeyedProcessFunction):
    def process_element(self, n, ctx):
        yield (LARGE, Row(n, n // 2)) if n > 10 else n


class Bounds(ProcessAllWindowFunction):
    def process(self, context, elements):
        yield ANY, {"start": context.window().start}
        yield sorted(elements)


class Both(CoProcessFunction):
    def process_element1(self, value, ctx):
        yield f"number {value}"

    def process_element2(self, value, ctx):
        yield f"text {value}"


class Twice(CoFlatMapFunction):
    def flat_map1(self, value):
        return [value, value] if value == 3 else None

    def flat_map2(self, value):
        yield -value


class OnlyFirst(CoMapFunction):
    def map1(self, value):
        return value

    def map2(self, value):
        return None


def odd_aside(n):
    yield (ANY, (n, "odd")) if n % 2 else n


env = StreamExecutionEnvironment.get_execution_environment().set_parallelism(1)
numbers = env.from_collection(["3", "x", "12", "8", "", "25"], Types.STRING()).process(Parse(), Types.INT())
bad = numbers.get_side_output(BAD)
bad.print("bad")
slack = WatermarkStrategy.for_bounded_out_of_orderness(Duration.of_seconds(10))
timed = numbers.assign_timestamps_and_watermarks(slack.with_timestamp_assigner(Stamp()))
timed.process(WithTime()).print("time")
again = WatermarkStrategy.for_monotonous_timestamps().with_timestamp_assigner(Later())
timed.assign_timestamps_and_watermarks(again).process(WithTime()).print("later")
small = timed.key_by(lambda n: n % 2).process(Split(), Types.INT())
small.print("small")
small.get_side_output(LARGE).print("large")
windows = timed.window_all(TumblingEventTimeWindows.of(Time.seconds(1))).process(Bounds())
windows.print("window")
windows.get_side_output(ANY).print("aside")
numbers.connect(bad).process(Both(), Types.STRING()).print()

sequence = env.from_source(NumberSequenceSource(2, 4), WatermarkStrategy.no_watermarks(), "numbers")
numbers.connect(sequence).flat_map(Twice()).print("twice")
numbers.connect(sequence).key_by(lambda n: n, lambda n: n).map(OnlyFirst()).print("first")
sequence.union(sequence.map(lambda n: n * 10, Types.LONG()), sequence).print("union")
even = sequence.flat_map(odd_aside)
even.print("even")
even.get_side_output(ANY).print("odd")
env.execute()
