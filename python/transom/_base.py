"""What every base class shares: any subscript is accepted, and default methods are marked."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

_Method = TypeVar("_Method", bound=Callable[..., Any])

DEFAULT_MARK = "__transom_default__"


class Subscriptable:
    """A class whose subscripts, of any number, give the class itself."""

    __slots__ = ()

    def __class_getitem__(cls, _: object) -> type:
        return cls


# Type checkers see ordinary generics. At run time typing.Generic would count the subscripts.
if TYPE_CHECKING:
    from typing import Generic as Generic
else:
    Generic = Subscriptable


def default(method: _Method) -> _Method:
    """Mark a method as one that the user did not write."""
    setattr(method, DEFAULT_MARK, True)
    return method


def missing(instance: object, method: str) -> NotImplementedError:
    """The error for a call to a method that a subclass had to supply."""
    return NotImplementedError(f"{type(instance).__name__} does not define {method}()")


class Value:
    """Compares, hashes and prints by its attributes."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        attributes = ", ".join(f"{name.lstrip('_')}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({attributes})"
