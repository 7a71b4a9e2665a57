"""Checks that two cases write the same: reports to the letter, and means within 1e-9."""

import json
import math
import re
from collections.abc import Iterable
from functools import partial
from typing import Union

from measuring import Case

Answer = Union[list[float], list[str]]
_is_close = partial(math.isclose, abs_tol=1e-9)


class Answers:
    """Keeps what the cases that others must agree with wrote, so that none runs only for its answer if it is timed."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._wanted = {_name(case.like) for case in cases if case.like}
        self._known: dict[str, Answer] = {}

    def accept(self, case: Case) -> bool:
        """Says whether the case, which has just run, wrote what it should."""
        if _name(case) in self._wanted:
            self._known[_name(case)] = _read(case)
        if case.like is None:
            return True
        written = _read(case)
        if _name(case.like) not in self._known:
            case.like.measure()
            self._known[_name(case.like)] = _read(case.like)
        return bool(written) and _agree(written, self._known[_name(case.like)], case.partial)


def _name(case: Case) -> str:
    return repr(case.command)


def _read(case: Case) -> Answer:
    text = case.last_output()
    first = text[: text.find("\n")]
    if not first.startswith("{"):
        return sorted(float(line.split(",")[-1]) for line in text.splitlines())
    if "avg" in json.loads(first):
        return sorted(map(float, re.findall(r'"avg": ?([^,}]+)', text)))
    if "result" in json.loads(first):
        return sorted(json.loads(line)["result"] for line in text.splitlines())
    return sorted(text.splitlines())


def _agree(written: Answer, answer: Answer, is_part: bool) -> bool:
    if written == answer or isinstance(written[0], str):
        return written == answer
    if is_part:
        rest = iter(answer)
        return all(any(_is_close(x, y) for y in rest) for x in written)
    return len(written) == len(answer) and all(map(_is_close, written, answer))
