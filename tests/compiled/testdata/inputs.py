"""Rows that are ordinary at first, and then turn awkward."""

from __future__ import annotations

import json
import math
from random import Random
from typing import Any

# Every record that a program makes passes on the key k and the time t.
FIELDS = {"k": "key", "t": "time", "i": "int", "j": "int", "x": "float", "y": "float", "s": "str", "u": "str"}
FIELDS.update(b="bool", o="maybe")

WORDS = ["paid", "Open", " a,b ,c ", "x-1", "42", "", "user:7", "GET /a/b", "a", "3.5"]
_INT64 = [0, -1, 2**31, 2**53 + 1, -(2**53) - 1, 2**62, 2**63 - 1, -(2**63)]
_FLOATS = [-0.0, 0.0, math.nan, math.inf, -math.inf, 5e-324, 1.7976931348623157e308, 1e16, 2.0**63, 0.5, 2.675, 1e-7]
_TEXTS = ["é", "Straße ǅ", "İi", "a b\x1cc", "😀,x", '"\\\n\t\x00', "٤٢", "1_000", " 12 ", "nan", "-0"]
_TYPED = {"int": _INT64, "float": _FLOATS, "maybe": _FLOATS, "str": _TEXTS, "bool": []}
# Text or a list in place of a number is empty, since a program may multiply it by a large one.
_UNTYPED = {
    "int": [2**63, -(2**63) - 1, 10**30, 2.0, 0.5, True, "", []],
    "float": [0, 3, -7, 2**53 + 1, 10**30, False, "", {}],
    "maybe": [0, 1, ""],
    "str": ["\ud800", "a\udc00b", 5, 1.5, True, ["a"]],
    "bool": [0, 1, "", "no", 0.0, []],
}
_SPELLINGS = ["-0", "-0.0", "1E2", "1e400", "0.1e-400", "12345678901234567890", "1.0000000000000001", "01", "1.", "+1"]
_ESCAPES = [r'"\u0041\/\b"', r'"\ud83d\ude00"', r'"\ud83d"', r'"\ude00\ud83d"', r'"\x41"', '"a\tb"', r'"\u00e9"']


def rows(rng: Random, ordinary: int, awkward: int, *, typed: bool) -> list[dict[str, Any]]:
    """A third of the last `awkward` rows have an awkward value. If `typed`, it fits its column."""
    made = [_ordinary(rng, place) for place in range(ordinary + awkward)]
    for row in made[ordinary:]:
        for _ in range(rng.choice([0, 0, 0, 0, 1, 2])):
            name = rng.choice(list(FIELDS)[2:])
            row[name] = rng.choice([None, *_TYPED[FIELDS[name]], *([] if typed else _UNTYPED[FIELDS[name]])])
    return made


def lines(rng: Random, ordinary: int, awkward: int) -> list[str]:
    made = []
    for place, row in enumerate(rows(rng, ordinary, awkward, typed=False)):
        row.update(tags=rng.sample(WORDS, rng.randint(1, 3)), geo={"lat": rng.uniform(-90, 90), "n": rng.randint(0, 9)})
        is_spoilt = place >= ordinary and rng.random() < 0.2
        made.append(_spoilt(rng, row) if is_spoilt else json.dumps(row))
    return made


def sparse_lines(rng: Random, ordinary: int, awkward: int) -> list[str]:
    """Lines that the host reads into columns itself. Some lack a field, or have an int where floats were."""
    made = rows(rng, ordinary, awkward, typed=True)
    for row in made[ordinary:]:
        if rng.random() < 0.1:
            row["x"] = rng.randint(-3, 3)
        for name, value in list(row.items())[2:]:
            if rng.random() < 0.02 or (isinstance(value, float) and not math.isfinite(value)):
                del row[name]
    return [json.dumps(row) for row in made]


def _ordinary(rng: Random, place: int) -> dict[str, Any]:
    return {
        "k": rng.choice("abcde"),
        "t": place * 20 + rng.randint(0, 300) + place // 50 * 700,
        "i": rng.randint(-50, 1000),
        "j": rng.randint(1, 9),
        "x": round(rng.uniform(-100, 100), 2),
        "y": rng.random() + 0.001,
        "s": rng.choice(WORDS),
        "u": rng.choice(WORDS),
        "b": rng.random() < 0.5,
        "o": rng.choice([None, rng.uniform(0, 10)]),
    }


def _spoilt(rng: Random, row: dict[str, Any]) -> str:
    text, name = json.dumps(row), rng.choice(list(row)[2:])
    return rng.choice(
        [
            json.dumps({key: value for key, value in row.items() if key != name}),
            json.dumps(dict(reversed(row.items())), indent="\t").replace("\n", " "),
            json.dumps(row, ensure_ascii=False).encode(errors="replace").decode(),
            f'{text[:-1]}, "{rng.choice("ijxy")}": {rng.choice(_SPELLINGS)}}}',
            f'{text[:-1]}, "{rng.choice("su")}": {rng.choice(_ESCAPES)}}}',
            f'{text[:-1]}, "\\u0069": 7, "unread": {rng.choice(_SPELLINGS + _ESCAPES)}}}',
            f'{{"{name}": null, {text[1:]}',
            text[: rng.randrange(len(text))],
            rng.choice([f"{text} x", f"{text[:-1]},}}", f"\ufeff{text}", f" {text}\r", "[]", "null", "7"]),
        ]
    )
