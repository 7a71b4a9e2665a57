"""A function is taken as it is when a stream gets it, with the script's classes and modules."""
import enum
import os
from collections import defaultdict, namedtuple
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter

import rates
from pyflink.common import Types
from pyflink.datastream import FlatMapFunction, MapFunction, StreamExecutionEnvironment
from pyflink.datastream.state import ValueStateDescriptor

Point = namedtuple("Point", "x y")


class Size(enum.Enum):
    SMALL = 1
    LARGE = 2


@dataclass(frozen=True)
class Sale:
    shop: str
    euros: float
    size: Size = Size.SMALL
    tags: tuple = field(default_factory=tuple)


class Numbered(MapFunction):
    def __init__(self):
        self.seen = 0

    def open(self, context):
        self.unit = context.get_job_parameter("unit", "none")

    def map(self, value: dict) -> int:
        self.seen += 1
        return f"{self.seen}{self.unit} {value}"


class Changes(FlatMapFunction):
    def open(self, context):
        self.last = context.get_state(ValueStateDescriptor("last", Types.PICKLED_BYTE_ARRAY()))

    def flat_map(self, sale):
        if self.last.value() is not None:
            yield sale.shop, self.last.value() == sale, isinstance(self.last.value(), Sale)
        self.last.update(sale)


def main():
    class Local(MapFunction):
        def map(self, n):
            return -n

    env = StreamExecutionEnvironment.get_execution_environment().set_parallelism(1)
    env.get_config().set_global_job_parameters({"unit": "th"})
    os.environ["GREETING"] = "hei"
    numbers = env.from_collection([1, 2])
    for factor in (10, 100):
        numbers.map(lambda n: n * factor).print(f"times {factor}")
    numbered = Numbered()
    numbers.map(numbered).map(numbered).print("own copies")
    numbers.map(partial(pow, 3)).map(str).print("partial")
    numbers.map(lambda n: os.environ["GREETING"] * n).print()
    numbers.map(Local()).print("local")
    numbers.map(lambda n: print("printed", n))
    env.from_collection([Point(1, 2), Point(1, 5)]).key_by(itemgetter(0)).max(1).print("points")
    env.from_collection([defaultdict(int, a=1)]).filter(lambda d: d["a"]).map(dict).print()

    sales = env.from_collection([("oslo", 120, "nok"), ("rome", 30, "eur"), ("oslo", 120, "nok"), ("rome", 5, "eur")])
    sales = sales.map(lambda s: Sale(s[0], rates.in_euros(s[1], s[2])))
    sales.map(lambda s: (s.shop, s.euros, s.size, s.tags)).print()
    sales.key_by(lambda s: s.shop).flat_map(Changes()).print("changes")
    env.execute()
    print(list(sales.filter(lambda s: s.euros == 5).execute_and_collect()) == [Sale("rome", 5)])


if __name__ == "__main__":
    main()
