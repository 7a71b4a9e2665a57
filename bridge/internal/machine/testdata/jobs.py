"""Prints the program of the usual functions, and of some that could cost out of proportion."""

import json

from transom._compiling import translate


def average(temp, acc):
    return acc[0] + temp, acc[1] + 1


def summary(order, acc):
    acc["orders"] += 1
    acc["spent"] += order["price"] * order["quantity"]
    acc["dearest"] = max(acc["dearest"], order["price"])
    return acc


def parse(line):
    return json.loads(line)


def repeat(text, times):
    return text * times


def replace(text):
    return text.replace("a", text)


def split(text):
    return text.split("a")


def double(items):
    text = "a"
    for _ in items:
        text += text
    return text


def nest(items):
    total = 0
    for _a in items:
        for _b in items:
            for _c in items:
                total += 1
    return total


def share(items):
    tree = ()
    for _ in items:
        tree = tree, tree
    return tree


def equal(a, b):
    return a == b


def store(container, value):
    container[0] = value
    return container


if __name__ == "__main__":
    functions = [average, summary, parse, repeat, replace, split, double, nest, share, equal, store]
    translation = translate({function.__name__: function for function in functions})
    assert not translation.refusals, translation.refusals
    print(json.dumps(translation.program))
