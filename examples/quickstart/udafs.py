from pyflink.datastream import AggregateFunction


class Average(AggregateFunction):
    def create_accumulator(self):
        return 0, 0

    def add(self, temp, acc):
        return acc[0] + temp, acc[1] + 1

    def get_result(self, acc) -> float:
        return round(acc[0] / acc[1], 1)

    def merge(self, a, b):
        return a[0] + b[0], a[1] + b[1]
