import datasketches

from transom import AggregateFunction


class Sketch:
    """A HyperLogLog sketch that pickles, so that checkpoints and worker recovery can save it."""

    def __init__(self, saved=None):
        self.hll = datasketches.hll_sketch(12) if saved is None else datasketches.hll_sketch.deserialize(saved)

    def __reduce__(self):
        return Sketch, (self.hll.serialize_compact(),)


class DistinctVisitors(AggregateFunction):
    def create_accumulator(self):
        return Sketch()

    def add(self, visitor, sketch):
        sketch.hll.update(visitor)
        return sketch

    def get_result(self, sketch) -> int:
        return round(sketch.hll.get_estimate())

    def merge(self, a, b):
        union = datasketches.hll_union(12)
        union.update(a.hll)
        union.update(b.hll)
        a.hll = union.get_result()
        return a
