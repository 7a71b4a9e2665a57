"""How a failure reaches the host."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from transom._describing import message, summary
from transom._loading import LoadError
from transom._tracebacks import reportable, traceback_of, user_traceback
from transom._worker import worker_pb2 as pb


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
        return pb.Failure(kind=kind, function=refusal.function, message=reportable(str(error)))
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
        return pb.Failure(kind=pb.Failure.REFUSED, message=f"{reportable(str(error))}\n{stack}".rstrip())
    stack = user_traceback(error) or reportable("".join(traceback.format_tb(traceback_of(error))))
    return pb.Failure(kind=pb.Failure.REFUSED, message=f"the Python worker failed: {summary(error)}\n{stack}".rstrip())


def reason(failed: Failed) -> str:
    """What went wrong, with no traceback."""
    text = message(failed.error) if _is(failed.error, Misuse) else summary(failed.error)
    return reportable(text + failed.hint) if failed.hint else text


def forget_traceback(error: BaseException) -> None:
    """An exception that is raised again and again would otherwise keep the frames of every time."""
    BaseException.with_traceback(error, None)


def _is(error: BaseException, kind: type) -> bool:
    """Unlike isinstance, this asks the error nothing."""
    return issubclass(type(error), kind)
