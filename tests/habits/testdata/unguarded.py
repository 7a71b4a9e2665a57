import decimal
import os
from pathlib import Path

import a_client_that_is_not_installed as service
from pyflink.datastream import AggregateFunction, StreamExecutionEnvironment

session = service.login(os.environ["NO_SUCH_PASSWORD"])
Path("side-effect").touch()

WEIGHTS = {}
for name in "ab":
    WEIGHTS[name] = 1
WEIGHTS.update(b=10)
decimal.getcontext().prec = 3


class Sum(AggregateFunction):
    def create_accumulator(self):
        return 0

    def add(self, value, acc):
        return acc + value[1] * WEIGHTS[value[0]]

    def get_result(self, acc):
        return float(decimal.Decimal(acc) / 3)


class NeedsTheClient(Sum):
    def get_result(self, acc):
        return service.score(acc)


env = StreamExecutionEnvironment.get_execution_environment()
env.from_collection([]).key_by(lambda x: x[0]).count_window(2).aggregate(Sum()).print()
env.execute()
