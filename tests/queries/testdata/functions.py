from datetime import datetime
from decimal import Decimal

from pyflink.common import Row
from pyflink.table import AggregateFunction, DataTypes, ListView, MapView
from pyflink.table.udf import udaf, udf


class Plain(AggregateFunction):
    """SUM, with neither retract nor merge."""

    def create_accumulator(self):
        return [0, 0]

    def accumulate(self, acc, value, sign=1):
        if value is not None:
            acc[:] = acc[0] + sign * value, acc[1] + sign

    def get_value(self, acc):
        return acc[0] if acc[1] else None

    def get_result_type(self):
        return DataTypes.BIGINT()


class Total(Plain):
    def retract(self, acc, value):
        self.accumulate(acc, value, -1)


class Loud(Plain):
    def get_value(self, acc):
        print("get_value")
        return acc[0]


class Views(AggregateFunction):
    def open(self, context):
        self.when = datetime(2024, 1, 2, 3, 4, 5)

    def create_accumulator(self):
        return Row(ListView(), MapView())

    def accumulate(self, acc, value, label):
        acc[0].add(value)
        acc[1][label] = acc[1].get(label) + 1 if label in acc[1] else 1

    def get_value(self, acc):
        return Row(list(acc[0].get()), dict(acc[1].items()), Decimal("1.5"), self.when)


views = udaf(
    Views(),
    result_type=DataTypes.ROW(
        [
            DataTypes.FIELD("all", DataTypes.ARRAY(DataTypes.INT())),
            DataTypes.FIELD("counts", DataTypes.MAP(DataTypes.STRING(), DataTypes.BIGINT())),
            DataTypes.FIELD("price", DataTypes.DECIMAL(5, 2)),
            DataTypes.FIELD("at", DataTypes.TIMESTAMP(3)),
        ]
    ),
    accumulator_type="ROW<f0 ARRAY<INT>>",
)
shout = udf(lambda text, times: text.upper() * times, result_type=DataTypes.STRING())


@udaf(result_type=DataTypes.BIGINT(), func_type="pandas")
def highest(values):
    return values.max()
