"""A declared type changes a value where it passes through the JVM, and nowhere else."""
import datetime
from decimal import Decimal

from pyflink.common import Instant, Row, RowKind, Types
from pyflink.datastream import StreamExecutionEnvironment

env = StreamExecutionEnvironment.get_execution_environment().set_parallelism(1)
PAIR = Types.ROW_NAMED(["a", "b"], [Types.INT(), Types.FLOAT()])
FLAT = Types.ROW_NAMED(["a", "b"], [Types.INT(), Types.DOUBLE()])
RESULTS = {
    "float": (0.1, Types.FLOAT()),
    "large float": (1e10, Types.FLOAT()),
    "whole double": (3, Types.DOUBLE()),
    "tiny double": (-1.5e-7, Types.DOUBLE()),
    "nan": (float("nan"), Types.DOUBLE()),
    "truth": (1, Types.BOOLEAN()),
    "truth as int": (True, Types.INT()),
    "cut": (-2.7, Types.LONG()),
    "by name": (Row(b=0.1, a=2), PAIR),
    "by name flat": (Row(b=1, a=2), FLAT),
    "by place flat": (Row(1, 2), FLAT),
    "null field": (Row(2, None), PAIR),
    "deletion": (Row.of_kind(RowKind.DELETE, 1, 2), PAIR),
    "list": ([1, 2], Types.LIST(Types.DOUBLE())),
    "decimal": (Decimal("1E+3"), Types.BIG_DEC()),
    "float as decimal": (1.5, Types.BIG_DEC()),
    "date": (datetime.date(2024, 1, 2), Types.SQL_DATE()),
    "time": (datetime.time(1, 2, 3, 4000), Types.SQL_TIME()),
    "timestamp": (datetime.datetime(2024, 1, 2, 3, 4, 5, 120000), Types.SQL_TIMESTAMP()),
    "round timestamp": (datetime.datetime(2024, 1, 2), Types.SQL_TIMESTAMP()),
    "instant": (Instant.of_epoch_milli(1700000000120), Types.INSTANT()),
    "nested": ((Row(1, 0.1), "x"), Types.TUPLE([PAIR, Types.STRING()])),
    "longer": ((1, 2, 3), Types.TUPLE([Types.INT(), Types.DOUBLE()])),
}
MAPS = {
    "text keys": ({"b": 1, "a": None, "zeta": 3, "Oslo": 4}, Types.MAP(Types.STRING(), Types.INT())),
    "number keys": ({20: 1, 3: 2, -17: 5}, Types.MAP(Types.INT(), Types.INT())),
}
COLLECTIONS = {
    "from tuple": ((1, 0.1), PAIR),
    "from dict": ({"a": 1, "b": 2.5}, PAIR),
    "from row": (Row(b=0.1, a=2), PAIR),
    "from list": ([1, 0.1], Types.TUPLE([Types.INT(), Types.FLOAT()])),
    "as text": ((5, True, 1e8), Types.ROW([Types.STRING()] * 3)),
    "lost": ((2.7, 2, "2"), Types.ROW([Types.INT(), Types.DOUBLE(), Types.INT()])),
}

one = env.from_collection([1])
streams = {name: one.map(lambda _: value, kind) for name, (value, kind) in RESULTS.items()}
streams |= {name: env.from_collection([value], kind) for name, (value, kind) in COLLECTIONS.items()}
for name, stream in streams.items():
    stream.map(repr).print(name + " repr")
    stream.print(name)
for name, (value, kind) in MAPS.items():
    one.map(lambda _: value, kind).print(name)

one.map(lambda _: Row(1, 0.1), PAIR).map(repr).print("chained")
one.map(lambda _: Row(b=0.1, a=1), PAIR).print("chained print")
one.map(lambda _: {"not": "text"}, Types.STRING()).map(repr).print("wrong, but chained")
one.map(lambda _: 0.1, Types.FLOAT()).rebalance().map(repr).print("rebalanced")
one.map(lambda _: 0.1, Types.FLOAT()).key_by(lambda v: v).map(repr).print("keyed")
one.map(lambda _: 0.1, Types.FLOAT()).filter(lambda v: v == 0.1).print("filtered")
one.map(lambda _: None).print("none")
one.key_by(lambda v: v).print("a keyed stream has no identifier")
env.from_collection([(1, "a", 2.5)], Types.TUPLE([Types.INT(), Types.STRING(), Types.DOUBLE()])).project(2, 0).print()
env.execute()

print(list(env.from_collection([(1, 0.1)], PAIR).execute_and_collect()))
