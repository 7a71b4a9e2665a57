"""How a failure reaches the host."""

from __future__ import annotations

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import transom
from transom._loading import LoadError
from transom._worker import worker_pb2 as pb

_OWN_FOLDER = os.path.dirname(transom.__file__) + os.sep


class Refusal(Exception):
    """A function cannot do what the job asks."""

    def __init__(self, function: str, message: str, *, no_retract: bool = False) -> None:
        super().__init__(message)
        self.function, self.no_retract = function, no_retract


class Misuse(Exception):
    """A function has broken its contract. The text is the whole message."""


class Failed(Exception):
    """A method of a user's function has raised `error`."""

    def __init__(self, function: str, method: str, error: BaseException, hint: str = "") -> None:
        self.function, self.method, self.error, self.hint = function, method, error, hint
        self.position = -1


def blame(error: BaseException, function: str, method: str, position: int = -1) -> Failed:
    """Attribute an error to a method, unless an inner call already has."""
    failed = error if isinstance(error, Failed) else Failed(function, method, error)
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
    if isinstance(error, Refusal):
        kind = pb.Failure.NO_RETRACT if error.no_retract else pb.Failure.REFUSED
        return pb.Failure(kind=kind, function=error.function, message=_valid(str(error)))
    if isinstance(error, LoadError):
        stack = "" if error.__cause__ is None else "\n" + user_traceback(error.__cause__)
        return pb.Failure(kind=pb.Failure.REFUSED, message=_valid(f"{error}{stack}".rstrip()))
    if not isinstance(error, Failed):
        stack = "".join(traceback.format_exception(type(error), error, error.__traceback__))
        return pb.Failure(kind=pb.Failure.REFUSED, message=_valid(f"the Python worker failed:\n{stack}"))
    cause = error.error
    summary = str(cause) if isinstance(cause, Misuse) else f"{type(cause).__name__}: {cause}".rstrip(": ")
    return pb.Failure(
        function=error.function,
        method=error.method,
        position=error.position,
        message=_valid(summary + error.hint),
        traceback=_valid(user_traceback(cause)),
    )


def user_traceback(error: BaseException) -> str:
    """The traceback without the worker's frames, or nothing if it has no others."""
    report = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = report
    while link is not None:
        link.stack[:] = [frame for frame in link.stack if not is_plumbing(frame.filename)]
        link = link.__cause__ or link.__context__
    return "".join(report.format()) if report.stack else ""


def is_plumbing(filename: str) -> bool:
    return filename.startswith((_OWN_FOLDER, "<frozen importlib")) or filename.endswith("contextlib.py")


def _valid(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
