"""Shows where a user's code has failed, with none of Transom's frames."""

from __future__ import annotations

import os
import traceback
from types import TracebackType

from transom._describing import LONGEST_MESSAGE, attempt, printable, summary

_OWN_FOLDER = os.path.dirname(__file__) + os.sep
_LONGEST_REPORT = 8 * LONGEST_MESSAGE


def user_traceback(error: BaseException) -> str:
    """The traceback without Transom's frames, or nothing if it has no others."""
    frames = _user_frames(traceback.extract_tb(traceback_of(error)))
    if not frames:
        return ""
    text = attempt(type(error), lambda: _whole_traceback(error))
    if text is None:
        text = "".join(["Traceback (most recent call last):\n", *traceback.format_list(frames), summary(error)])
    return reportable(text)


def _whole_traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    links = [report]
    while links:
        link = links.pop()
        link.stack[:] = _user_frames(link.stack)
        links.extend(filter(None, [link.__cause__, link.__context__, *(getattr(link, "exceptions", None) or [])]))
    return "".join(printable(part, LONGEST_MESSAGE) for part in report.format())


def _user_frames(frames: list[traceback.FrameSummary]) -> list[traceback.FrameSummary]:
    return [frame for frame in frames if not is_plumbing(frame.filename)]


def traceback_of(error: BaseException) -> TracebackType | None:
    """A class of the user's may hide the attribute."""
    found: TracebackType | None = vars(BaseException)["__traceback__"].__get__(error)
    return found


def is_plumbing(filename: str) -> bool:
    return filename.startswith((_OWN_FOLDER, "<frozen importlib")) or filename.endswith("contextlib.py")


def reportable(text: str) -> str:
    return printable(text, _LONGEST_REPORT)
