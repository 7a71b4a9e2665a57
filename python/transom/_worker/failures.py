"""How a failure reaches the host."""

from __future__ import annotations

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import cast

import transom
from transom._describing import LONGEST_MESSAGE, attempt, message, printable, summary
from transom._loading import LoadError
from transom._worker import worker_pb2 as pb

_OWN_FOLDER = os.path.dirname(transom.__file__) + os.sep
_LONGEST_REPORT = 8 * LONGEST_MESSAGE


class Refusal(Exception):
    """A function cannot do what the job asks."""

    def __init__(self, function: str, message: str, *, no_retract: bool = False) -> None:
        super().__init__(message)
        self.function, self.no_retract = function, no_retract


class Misuse(Exception):
    """A function has broken its contract. The text is the whole message."""


class Failed(Exception):
    """A method of a user's function has raised `error`."""

    __slots__ = ("error", "function", "hint", "method", "position")

    def __init__(self, function: str, method: str, error: BaseException, hint: str = "") -> None:
        self.function, self.method, self.error, self.hint = function, method, error, hint
        self.position = -1


def blame(error: BaseException, function: str, method: str, position: int = -1) -> Failed:
    """Attribute an error to a method, unless an inner call already has."""
    failed = cast(Failed, error) if _is(error, Failed) else Failed(function, method, error)
    failed.position = position
    return failed


@contextmanager
def calling(function: str, method: str) -> Iterator[None]:
    try:
        yield
    except (Refusal, LoadError):
        raise
    except BaseException as error:
        raise blame(error, function, method) from None


def describe_failure(error: BaseException) -> pb.Failure:
    """Never raises, whatever the error does when it is looked at."""
    try:
        return _describe(error)
    except BaseException:
        return pb.Failure(kind=pb.Failure.REFUSED, message="Python code raised an exception that cannot be described")


def _describe(error: BaseException) -> pb.Failure:
    if _is(error, Refusal):
        refusal = cast(Refusal, error)
        kind = pb.Failure.NO_RETRACT if refusal.no_retract else pb.Failure.REFUSED
        return pb.Failure(kind=kind, function=refusal.function, message=_reportable(str(error)))
    if _is(error, Failed):
        failed = cast(Failed, error)
        return pb.Failure(
            function=failed.function,
            method=failed.method,
            position=failed.position,
            message=reason(failed),
            traceback=user_traceback(failed.error),
        )
    if _is(error, LoadError):
        stack = "" if error.__cause__ is None else user_traceback(error.__cause__)
        return pb.Failure(kind=pb.Failure.REFUSED, message=f"{_reportable(str(error))}\n{stack}".rstrip())
    stack = user_traceback(error) or _reportable("".join(traceback.format_tb(_traceback_of(error))))
    return pb.Failure(kind=pb.Failure.REFUSED, message=f"the Python worker failed: {summary(error)}\n{stack}".rstrip())


def reason(failed: Failed) -> str:
    """What went wrong, with no traceback."""
    text = message(failed.error) if _is(failed.error, Misuse) else summary(failed.error)
    return _reportable(text + failed.hint) if failed.hint else text


def user_traceback(error: BaseException) -> str:
    """The traceback without the worker's frames, or nothing if it has no others."""
    frames = _user_frames(traceback.extract_tb(_traceback_of(error)))
    if not frames:
        return ""
    text = attempt(type(error), lambda: _whole_traceback(error))
    if text is None:
        text = "".join(["Traceback (most recent call last):\n", *traceback.format_list(frames), summary(error)])
    return _reportable(text)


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


def _traceback_of(error: BaseException) -> TracebackType | None:
    """A class of the user's may hide the attribute."""
    found: TracebackType | None = vars(BaseException)["__traceback__"].__get__(error)
    return found


def forget_traceback(error: BaseException) -> None:
    """An exception that is raised again and again would otherwise keep the frames of every time."""
    BaseException.with_traceback(error, None)


def _is(error: BaseException, kind: type) -> bool:
    """Unlike isinstance, this asks the error nothing."""
    return issubclass(type(error), kind)


def is_plumbing(filename: str) -> bool:
    return filename.startswith((_OWN_FOLDER, "<frozen importlib")) or filename.endswith("contextlib.py")


def _reportable(text: str) -> str:
    return printable(text, _LONGEST_REPORT)
