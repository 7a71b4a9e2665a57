"""Prints a translated program, then calls of its entries with what CPython gives. Usage: FOLDER SEED CALLS."""

from __future__ import annotations

import importlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import functions
from describing import described
from operands import operands, rng

from transom._compiling import translate
from transom._worker.jsontext import to_json

COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]
MATH = ["sqrt", "floor", "ceil", "trunc", "fabs", "isnan", "isinf", "isfinite"]
OF_TEXT = ["lower", "upper", "strip", "lstrip", "rstrip", "split", "rsplit", "isdigit", "isalpha", "isalnum", "isspace"]
OF_TEXTS = ["strip", "lstrip", "rstrip", "split", "rsplit", "partition", "rpartition", "startswith", "endswith"]
OF_TEXTS += ["find", "count", "removeprefix", "removesuffix"]
TYPES = ["int", "float", "str", "bool", "tuple", "(list, dict)"]

# Expressions of a, b and c, by the letters of their operands.
EXPRESSIONS = {
    "n": [
        *["-a", "+a", "not a", "abs(a)", "round(a)", "int(a)", "float(a)", "str(a)", "bool(a)"],
        *[f"math.{name}(a)" for name in MATH],
    ],
    "i": ["~a", "a ** 0", "a ** 2", "a ** 7"],
    "nn": [
        *[f"a {op} b" for op in ["+", "-", "*", "/", "//", "%", "and", "or", *COMPARISONS]],
        *[f"{name}(a, b)" for name in ["min", "max", "divmod", "math.fmod", "math.copysign"]],
        "(a == float(a), a < float(a), float(a) < a, a >= b)",
    ],
    "nnn": ["a * b + c", "a < b <= c", "a if b else c", "max(a, b, c)", "a and b or c"],
    "ii": ["a & b", "a | b", "a ^ b"],
    "ip": ["a << b", "a >> b"],
    "ne": ["round(a, b)"],
    "np": ["round(a, b)", "round(a, -b)"],
    "d": ["int(a)", "float(a)"],
    "s": ["len(a)", "not a", "a in {'a', 'b'}", "a not in {'a', ''}", *[f"a.{name}()" for name in OF_TEXT]],
    "ss": [*[f"a {op} b" for op in ["+", "in", *COMPARISONS]], *[f"a.{name}(b)" for name in OF_TEXTS], "min(a, b)"],
    "sss": ["a.replace(b, c)", "a.startswith((b, c))", "a.endswith((b, c))"],
    "si": ["a[b]", "a[b:]", "a[:b]", "a.split(None, b)", "a.rsplit(None, b)"],
    "sp": ["a[:9] * min(b, 70)", "min(b, 70) * a[:9]"],
    "sii": ["a[b:c]"],
    "ssi": ["a.split(b, c)", "a.rsplit(b, c)"],
    "sw": ["a.join(b)", "a in b"],
    "sn": ["f'{a}: {b}'"],
    "q": ["min(a)", "max(a)", "len(a)", "tuple(a)", "list(a)", "a[0]", "a[-1]", "not a"],
    "qi": ["a[b]", "b in a", "b not in a"],
    "qii": ["a[b:c]"],
    "qq": [f"a {op} b" for op in COMPARISONS],
    "tt": [*[f"a {op} b" for op in COMPARISONS], "max(a, b)", "a in [b, a]"],
    "m": ["a['x']", "len(a)", "dict(a)", "a.copy()", "bool(a)"],
    "mk": ["a[b]", "b in a", "a.get(b)", "a.get(b, 0)"],
    "mm": ["a == b"],
    "kkn": ["{a: c, 'x': 1, b: 2}", "{'x': a, 'y': b, 'x': c}", "{'x': a, 'y': [b, (c,)]}"],
    "k": ["a", "a is None", "a is not True", "a is False", "a == None", *[f"isinstance(a, {name})" for name in TYPES]],
    "r": ["a.x", "a['x']", "a[1]", "a[1:]", "len(a)", "tuple(a)", "'x' in a", "isinstance(a, tuple)"],
    "rk": ["a[b]"],
}


def entries(folder: Path) -> dict[str, tuple[Callable[..., Any], str]]:
    """Each function and the letters of its operands."""
    listed = [(letters, text) for letters, texts in EXPRESSIONS.items() for text in texts]
    lines = [f"def f{i}({', '.join('abc'[: len(letters)])}): return {text}" for i, (letters, text) in enumerate(listed)]
    (folder / "expressions.py").write_text("\n".join(["import math", *lines, ""]))
    sys.path.append(str(folder))
    module = vars(importlib.import_module("expressions"))
    found = {f"{text} of {letters}": (module[f"f{i}"], letters) for i, (letters, text) in enumerate(listed)}
    named = {name: each for name, each in vars(functions).items() if "_" in name.strip("_")}
    return {**found, **{name: (each, name.rpartition("_")[2]) for name, each in named.items()}}


def call(name: str, function: Callable[..., Any], letters: str, ordinary: bool) -> dict[str, Any]:
    args = operands(letters, ordinary=ordinary, strangers=not name.startswith(("a * b", "a << b", "round(a, ")))
    case = {"entry": name, "args": [described(each) for each in args], "ordinary": ordinary}
    try:
        result = function(*args)
        result = list(result) if name.startswith("generate") else result
        case.update(result=described(result), json=to_json(result).decode())
    except Exception as error:
        case.update(raised=type(error).__name__)
    return case


def main(folder: str, seed: str, calls: str) -> None:
    rng.seed(int(seed))
    found = entries(Path(folder))
    translation = translate({name: function for name, (function, _) in found.items()})
    assert not translation.refusals, translation.refusals
    print(json.dumps(translation.program))
    for name, (function, letters) in found.items():
        for i in range(int(calls) * (20 if letters in "jd" else 1)):
            print(json.dumps(call(name, function, letters, ordinary=i % 4 == 0)))


if __name__ == "__main__":
    main(*sys.argv[1:])
