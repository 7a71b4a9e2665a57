import datetime

from py4j.protocol import Py4JJavaError
from pyflink.common import Row, Types
from pyflink.datastream import KeyedProcessFunction, StreamExecutionEnvironment, WindowFunction


class ShowKey(KeyedProcessFunction):
    def process_element(self, value, ctx):
        yield ctx.get_current_key(), ctx.timestamp()


class KeyOfWindow(WindowFunction):
    def apply(self, key, window, inputs):
        yield key.user, len(list(inputs))


env = StreamExecutionEnvironment.get_execution_environment().set_parallelism(1)
visits = env.from_collection([("ann", 1), ("ann", 1)])
keyed = visits.key_by(lambda visit: Row(*visit), Types.ROW_NAMED(["user", "day"], [Types.STRING(), Types.INT()]))
keyed.process(ShowKey()).print()
keyed.count_window(2).apply(KeyOfWindow()).print()
visits.map(lambda _: datetime.datetime(2024, 1, 2, 3, 4, 5, 678901), Types.SQL_TIMESTAMP()).print()
env.execute()

visits.map(lambda visit: visit[2]).print()
try:
    env.execute()
except Py4JJavaError as error:
    print("IndexError" in str(error))
