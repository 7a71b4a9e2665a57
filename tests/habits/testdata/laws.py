import threading

from transom import AggregateFunction


class Variance(AggregateFunction):
    def create_accumulator(self):
        return 0, 0.0, 0.0

    def add(self, x, acc):
        return Variance.merge(self, acc, (1, x, 0.0))

    def get_result(self, acc):
        return acc[2] / acc[0]

    def merge(self, a, b):
        n, delta = a[0] + b[0], b[1] - a[1]
        return (n, a[1] + delta * b[0] / n, a[2] + b[2] + delta**2 * a[0] * b[0] / n) if n else a


class MeanOfMeans(Variance):
    def get_result(self, acc):
        return acc[1]

    def merge(self, a, b):
        return a[0] + b[0], (a[1] + b[1]) / 2, 0.0


class Values(AggregateFunction):
    def create_accumulator(self):
        return []

    def add(self, x, acc):
        acc.append(x)
        return acc

    def get_result(self, acc):
        return acc

    def merge(self, a, b):
        return a + b


class Forgets(Values):
    def add(self, x, acc):
        acc.append(x)


class Pops(Values):
    def get_result(self, acc):
        return acc.pop() if acc else None


class Shares(Values):
    shared = []

    def create_accumulator(self):
        return self.shared


class StartsAtOne(Values):
    def create_accumulator(self):
        return [1]


class Locks(Values):
    def create_accumulator(self):
        return [threading.Lock()]

    def get_result(self, acc):
        return sum(isinstance(x, (int, float)) for x in acc)


class WrongBatch(Values):
    def add_batch(self, values, acc):
        return acc + values[1:].tolist()
