from pyflink.table import AggregateFunction, DataTypes


class WeightedAvg(AggregateFunction):
    def create_accumulator(self):
        return {"sum": 0, "weight": 0}

    def accumulate(self, acc, value, weight):
        acc["sum"] += value * weight
        acc["weight"] += weight

    def retract(self, acc, value, weight):
        self.accumulate(acc, value, -weight)

    def merge(self, acc, others):
        for other in others:
            acc["sum"] += other["sum"]
            acc["weight"] += other["weight"]

    def reset_accumulator(self, acc):
        acc.update(self.create_accumulator())

    def get_value(self, acc):
        return acc["sum"] / acc["weight"] if acc["weight"] else None

    def get_result_type(self):
        return DataTypes.DOUBLE()
