from transom import AggregateFunction


class Views(AggregateFunction):
    order_free = True  # Overlapping windows may share their work.

    def create_accumulator(self):
        return 0

    def add(self, page, views):
        return views + 1

    def get_result(self, views) -> int:
        return views

    def merge(self, a, b):
        return a + b
