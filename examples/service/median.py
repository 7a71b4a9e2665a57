from statistics import median

from transom import AggregateFunction


class Median(AggregateFunction):
    def create_accumulator(self):
        return []

    def add(self, temp, temps):
        temps.append(temp)
        return temps

    def get_result(self, temps) -> float:
        return median(temps)

    def merge(self, a, b):
        return a + b
