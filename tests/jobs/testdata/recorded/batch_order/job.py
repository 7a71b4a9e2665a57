"""In batch mode the rows of a key come in order of time, and its timers after them."""
from pyflink.common import Configuration, Types, WatermarkStrategy
from pyflink.common.watermark_strategy import TimestampAssigner
from pyflink.datastream import KeyedProcessFunction, StreamExecutionEnvironment
from pyflink.datastream.state import ValueStateDescriptor


class Second(TimestampAssigner):
    def extract_timestamp(self, value, record_timestamp):
        return value[1]


class Trail(KeyedProcessFunction):
    def open(self, context):
        self.trail = context.get_state(ValueStateDescriptor("trail", Types.STRING()))

    def process_element(self, value, ctx):
        self.trail.update((self.trail.value() or "") + value[2])
        ctx.timer_service().register_event_time_timer(1)
        yield value[0], ctx.timestamp(), self.trail.value()

    def on_timer(self, timestamp, ctx):
        yield ctx.get_current_key(), "timer", self.trail.value()


configuration = Configuration()
configuration.set_string("execution.runtime-mode", "BATCH")
configuration.set_integer("parallelism.default", 1)
env = StreamExecutionEnvironment.get_execution_environment(configuration)
rows = env.from_collection([("k", 9000, "d"), ("j", 500, "y"), ("k", 200, "b"), ("k", 100, "a"), ("j", 20, "x"), ("k", 3000, "c")])
keyed = rows.assign_timestamps_and_watermarks(WatermarkStrategy.for_monotonous_timestamps().with_timestamp_assigner(Second())).key_by(lambda row: row[0])
keyed.process(Trail()).print()
env.execute()
keyed.reduce(lambda a, b: (a[0], b[1], a[2] + b[2])).print("reduce")
env.execute()
rows.map(lambda row: row[:2]).key_by(lambda row: row[0]).sum(1).print("sum")
env.execute()
