from ..settings import SCALE

print("the whole file ran")


class Sum:
    def __init__(self, settings):
        self.scale = settings["scale"]

    def create_accumulator(self):
        return 0

    def add(self, value, acc):
        print("adding", value[1])
        return acc + value[1] * self.scale

    def get_result(self, acc):
        return acc


def make():
    return Sum({"scale": SCALE})


ready = Sum({"scale": -1})
