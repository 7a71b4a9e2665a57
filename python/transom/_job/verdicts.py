"""Collects the script's calls that cannot be honoured, and those that change no answer, to report them together."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

_OWN_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
# That of a dataclass's constructor.
_GENERATED = "<string>"
_Self = TypeVar("_Self")

# All are ordered sets.
_refusals: dict[str, None] = {}
_ignored: dict[str, None] = {}
_warnings: dict[str, None] = {}


def place() -> str:
    """The line of the user's that is running, as in "job.py:12"."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_filename.startswith((_OWN_FOLDER, _GENERATED)):
        frame = frame.f_back
    return "the script" if frame is None else f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"


def refuse(what: str, instead: str) -> None:
    """Keep any further job from running. The script goes on, so that its other refusals are found."""
    object_to(f"{what} is not supported; {instead}")


def object_to(mistake: str, at: str = "") -> None:
    """Like `refuse`, with a whole sentence."""
    _refusals[f"{at or place()}: {mistake}"] = None


def warn(text: str) -> None:
    _warnings[f"{place()}: {text}"] = None


def ignore(what: str) -> None:
    """Note a call or a setting that changes no answer. Give its name, and never its value."""
    _ignored[what] = None


def ignored(name: str) -> Callable[..., Any]:
    """Make a builder's method that changes no answer."""

    def method(self: _Self, *args: object, **kwargs: object) -> _Self:
        ignore(name)
        return self

    return method


def refusals() -> list[str]:
    return list(_refusals)


def take_ignored() -> list[str]:
    return _take(_ignored)


def take_warnings() -> list[str]:
    return _take(_warnings)


def _take(notes: dict[str, None]) -> list[str]:
    taken = list(notes)
    notes.clear()
    return taken
