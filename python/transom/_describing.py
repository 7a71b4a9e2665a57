"""Puts a user's exception into words. Its own methods may raise, return anything, or never return."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable
from types import FrameType

LONGEST_MESSAGE = 4000
_PATIENCE_SECONDS = 1.0
_PLAIN_METHODS = (BaseException.__str__, KeyError.__str__, AttributeError.__str__, NameError.__str__)
_PLAIN_VALUES = {str, int, float, type(None)}
_arguments_of = vars(BaseException)["args"].__get__
# The classes whose text has outlasted the patience. They are not asked again.
_stalling: list[type] = []


class _Overdue(BaseException):
    pass


def summary(error: BaseException) -> str:
    """As in "ValueError: too hot"."""
    return f"{type(error).__name__}: {message(error)}".rstrip(": ")


def message(error: BaseException) -> str:
    text = str(error) if _is_plain(error) else attempt(type(error), lambda: str(error))
    return "<its __str__ failed>" if text is None else printable(text, LONGEST_MESSAGE)


def _is_plain(error: BaseException) -> bool:
    """Whether its text takes no code of the user's. Most are, and a job may reject millions of rows."""
    return type(error).__str__ in _PLAIN_METHODS and _PLAIN_VALUES.issuperset(map(type, _arguments_of(error)))


def attempt(kind: type, write: Callable[[], str]) -> str | None:
    """The text from a function that calls the methods of a class, or None if it fails or takes too long."""
    if any(kind is known for known in _stalling):
        return None

    def interrupt(_: int, __: FrameType | None) -> None:
        _stalling.append(kind)
        raise _Overdue

    try:
        return str.__str__(_within_patience(write, interrupt))  # A subclass of str could fail later.
    except BaseException:
        return None


def _within_patience(write: Callable[[], str], interrupt: Callable[[int, FrameType | None], None]) -> str:
    if threading.current_thread() is not threading.main_thread():
        return write()
    handler = signal.signal(signal.SIGALRM, interrupt)
    # The alarm repeats, since the code may catch the first.
    timer = signal.setitimer(signal.ITIMER_REAL, _PATIENCE_SECONDS, _PATIENCE_SECONDS)
    try:
        return write()
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, signal.SIG_DFL if handler is None else handler)


def printable(text: str, longest: int) -> str:
    """Valid Unicode, without the middle of a text that is too long."""
    if len(text) > longest:
        half = longest // 2
        text = f"{text[:half]} … {len(text) - 2 * half} characters left out … {text[-half:]}"
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
