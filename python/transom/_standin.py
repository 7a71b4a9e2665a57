"""What a job file gets for a part of PyFlink that Transom does not provide."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_is_lenient = False


@contextmanager
def lenient() -> Iterator[None]:
    """While a file loads and its functions open, whatever is done to a stand-in gives another."""
    global _is_lenient
    before, _is_lenient = _is_lenient, True
    try:
        yield
    finally:
        _is_lenient = before


class StandIn:
    """A part of PyFlink that belongs to a job's wiring. Using it on a row fails by name."""

    def __init__(self, name: str) -> None:
        self.__dict__["__transom_name__"] = name

    def __transom_failure__(self) -> NotImplementedError:
        return NotImplementedError(f"{self!r} is a part of PyFlink that Transom does not provide")

    def _derive(self, *args: object, **kwargs: object) -> StandIn:
        if not _is_lenient:
            raise self.__transom_failure__()
        return self

    __call__ = __getitem__ = __enter__ = __neg__ = __invert__ = _derive
    __add__ = __sub__ = __mul__ = __truediv__ = __mod__ = __and__ = __or__ = __lt__ = __le__ = __gt__ = __ge__ = _derive
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __ror__ = _derive

    def __getattr__(self, name: str) -> StandIn:
        if name.startswith("__"):
            raise AttributeError(name)
        self._derive()
        return StandIn(f"{self!r}.{name}")

    def __bool__(self) -> bool:
        return self._derive() is self

    def __iter__(self) -> Iterator[Any]:
        self._derive()
        return iter(())

    def __exit__(self, *_: object) -> None:
        return None

    def __instancecheck__(self, _: object) -> bool:
        return False

    __subclasscheck__ = __instancecheck__

    def __mro_entries__(self, _: object) -> tuple[type, ...]:
        return (_base_class(self),)

    def __repr__(self) -> str:
        return str(self.__dict__["__transom_name__"])


def _base_class(original: StandIn) -> type:
    """What a user's class really extends. Its nested names, such as Context, are stand-ins too."""

    class Base:
        Context = OnTimerContext = ReadOnlyContext = original

        def __init__(self, *args: object, **kwargs: object) -> None:
            super().__init__()

        def __class_getitem__(cls, _: object) -> type:
            return cls

    Base.__name__ = Base.__qualname__ = repr(original)
    return Base
