"""Draws operands by a letter. An ordinary one never makes the machine leave where Python has an answer."""

from __future__ import annotations

import json
import math
import random
import struct
from collections.abc import Callable
from typing import Any

from functions import Fixed, Pair, Point, Tally

from transom._worker.shapes import named_tuple
from transom.row import Row, row_maker

rng = random.Random()

EDGES = [sign * (2**bits + step) for bits in (0, 31, 32, 52, 53, 54, 62, 63) for step in (-1, 0, 1) for sign in (1, -1)]
INTS = [n for n in EDGES if -(2**63) <= n < 2**63] + [3037000499, 3037000500, 63, 64, 308, 323, 324, -18, -19, -309]
FLOATS = [0.0, -0.0, 0.5, -0.5, 1.5, 2.5, 2.675, 1e15, 1e16, 1e22, 1e23, 1e-4, 1e-5, 5e-324, 1.7976931348623157e308]
FLOATS += [math.inf, -math.inf, math.nan, -math.nan, 0.49999999999999994, *map(float, EDGES)]
SPACES = [chr(code) for code in range(0x3100) if chr(code).isspace()]
LETTERS = [*'aabAZz09_,, "\\/\0\x7f\b', *"éßİ\u0131²٣\u180e\u200b\ufeff\ufffd\uffff😀\U0010ffff"]
NUMERALS = [*"0011599..eE+-_ \t\0\x1c\xa0xXp٣", "inf", "Infinity", "nan", "NAN", "0x", "9" * 18, "0" * 30, "400"]
ESCAPES = ["\\" + rest for rest in [*'"\\/bfnrt', "u00e9", "u0000", "uFFFD", "u0061", r"ud83d\ude00", r"uDBFF\uDFFF"]]
BAD_ESCAPES = ["\\" + rest for rest in ["ud83d", "ude00", r"ud83d\u0041", "u12", "u+123", "u1_23", "u0x12", "a", "U"]]
TOKENS = [*'{}[],:"\\-+.eE019 \t\n\r\f\0\x1f\x7f\ufeff\xa0', "null", "tru", "NaN", "-NaN", "-Infinity", *BAD_ESCAPES]


def one_of(*draws: Callable[[], Any]) -> Any:
    return rng.choice(draws)()


def some(draw: Callable[[], Any], most: int = 4) -> list[Any]:
    return [draw() for _ in range(rng.randint(0, most))]


def mixed(pieces: list[str], most: int = 8) -> str:
    return "".join(rng.choices(pieces, k=rng.randint(0, most)))


def small() -> int:
    return rng.randint(-6, 6)


def number() -> Any:
    return one_of(
        small, lambda: rng.randint(-9999, 9999), lambda: rng.randint(-(10**6), 10**6) / 1000, lambda: small() / 2
    )


def word() -> str:
    return mixed([*"aab,, \tZ7"], rng.choice([1, 2, 10]))


def key() -> str:
    return rng.choice("xyn")


def any_int() -> int:
    return rng.choice([-1, 1]) * rng.getrandbits(rng.randint(1, 63))


def any_float() -> Any:
    return one_of(
        lambda: struct.unpack("<d", rng.randbytes(8))[0],
        lambda: math.ldexp(1, rng.randint(-1074, 1023)),
        lambda: math.ldexp(any_int(), rng.randint(-70, 5)),
        lambda: math.ldexp(rng.getrandbits(53), rng.randint(-6, 0)),
        lambda: float(f"{any_int()}5e{rng.randint(-25, 0)}"),
        lambda: math.nextafter(rng.randint(-999, 999) / 200, rng.choice([-99, 99])),
    )


def awkward_number() -> Any:
    return one_of(any_int, any_float, lambda: rng.choice(INTS), lambda: rng.choice(FLOATS), lambda: small() > 0)


def awkward_text() -> str:
    return mixed(rng.choice([LETTERS, SPACES + LETTERS, [*"é😀, \x1f\x85"]]), rng.choice([1, 2, 10]))


def sequence(item: Callable[[], Any]) -> Any:
    return rng.choice([tuple, list])(some(item))


def record(item: Callable[[], Any]) -> Any:
    x, y = item(), item()
    return rng.choice([Row(x=x, y=y), Row(y=y, n=1, x=x), Pair(x, y), Point(x, y), Tally(x, y), Fixed(x, y)])


def awkward_record(item: Callable[[], Any]) -> Any:
    names = tuple(rng.choices(["x", "x", "y", "n", "as_dict", "count"], k=rng.randint(1, 4)))
    values = [item() for _ in names]
    return rng.choice([named_tuple(names)(values), row_maker(names)(values), Row(*values), Row(), record(item)])


def anything(depth: int = 2) -> Any:
    def item() -> Any:
        return anything(depth - 1)

    scalars = [small, small, key, word, awkward_number, awkward_text, lambda: None]
    containers = [lambda: sequence(item), lambda: {key(): v for v in some(item)}, lambda: awkward_record(item)]
    return one_of(*scalars, *containers * depth)


def json_numeral() -> str:
    whole = rng.choice(["0", "-0", str(small()), str(any_int())])
    fraction = rng.choice(["", ".0", "." + "".join(rng.choices("0123456789", k=rng.randint(1, 22)))])
    return whole + fraction + rng.choice(["", "", f"{rng.choice(['e', 'E', 'e+', 'e-'])}{rng.randint(0, 400)}"])


def document(depth: int = 3) -> str:
    def spaced(text: str) -> str:
        return text if rng.random() < 0.8 else mixed([*" \t\r\n"], 2) + text + mixed([*" \t\r\n"], 2)

    def string() -> str:
        return f'"{mixed([*"abc é😀", *ESCAPES], rng.choice([1, 20]))}"'

    def members() -> str:
        wide = depth == 1 and rng.random() < 0.1
        names = (
            some(lambda: f'"k{rng.randrange(50)}"', 80) if wide else some(lambda: one_of(lambda: f'"{key()}"', string))
        )
        return "{" + spaced(",".join(f"{spaced(name)}:{document(depth - 1)}" for name in names)) + "}"

    scalars = [json_numeral, string, lambda: rng.choice(["null", "true", "false", "NaN", "Infinity", "-Infinity"])]
    containers = [members, lambda: "[" + spaced(",".join(some(lambda: document(depth - 1)))) + "]"]
    return spaced(one_of(*scalars, *containers * depth))


def broken_document() -> str:
    text = one_of(lambda: document(1), json_numeral, lambda: json.dumps({"x": 1, "y": [2**63 + small()], "n": "a"}))
    place = rng.randint(0, len(text))
    return str(text[:place] + mixed(TOKENS, 2) + text[place + rng.choice([0, 0, 1, 99]) :])


# How to draw an ordinary operand, and an awkward one.
DRAWS: dict[str, tuple[Callable[[], Any], Callable[[], Any]]] = {
    "n": (number, awkward_number),
    "i": (small, awkward_number),
    "p": (lambda: rng.randint(0, 9), lambda: rng.randint(-25, 70)),
    "e": (small, lambda: rng.choice([rng.randint(-330, 330), 22, 23, 323, 324, None, True, 1.0])),
    "s": (word, awkward_text),
    "k": (key, anything),
    "d": (lambda: f" {number()}\n", lambda: mixed(NUMERALS, 5)),
    "q": (lambda: sequence(small), lambda: sequence(awkward_number)),
    "w": (lambda: sequence(word), lambda: sequence(awkward_text)),
    "t": (lambda: (small() % 2, [key()], {key(): small() % 2}), lambda: sequence(lambda: anything(1))),
    "m": (lambda: {key(): v for v in some(number, 9)}, anything),
    "r": (lambda: record(number), lambda: awkward_record(awkward_number)),
    "j": (document, broken_document),
}


def operands(letters: str, *, ordinary: bool, strangers: bool) -> list[Any]:
    """Strangers are of any type and size, so there are none where Python would fill the memory."""
    if ordinary:
        return [DRAWS[letter][0]() for letter in letters]
    return [one_of(DRAWS[letter][0], *[DRAWS[letter][1]] * 4, *[anything] * strangers) for letter in letters]
