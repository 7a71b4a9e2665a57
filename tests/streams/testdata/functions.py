class Reading:
    def __init__(self, value):
        self.value = value


def wrap(row):
    return Reading(row["v"])


def wrap_in_tuple(row):
    return (row["v"], "tuple")


def describe(value):
    return type(value).__name__


def fields(row: dict) -> str:
    return " ".join(row)
