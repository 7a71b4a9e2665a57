from pyflink.table import AggregateFunction, DataTypes


class AvgTemp(AggregateFunction):
    def create_accumulator(self):
        return [0.0, 0]

    def accumulate(self, acc, temp):
        acc[0] += temp
        acc[1] += 1

    def get_value(self, acc):
        return acc[0] / acc[1] if acc[1] else None

    def get_result_type(self):
        return DataTypes.DOUBLE()
