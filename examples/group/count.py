from transom import AggregateFunction


class Count(AggregateFunction):
    def create_accumulator(self):
        return 0

    def add(self, temp, count):
        return count + 1

    def get_result(self, count) -> int:
        return count

    def merge(self, a, b):
        return a + b
