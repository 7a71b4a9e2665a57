"""Row: a mutable record whose fields have positions and, optionally, names."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from typing import Any

from transom._base import Subscriptable

__all__ = ["Row", "RowKind", "row_maker"]


class RowKind(Enum):
    """What a row does to a table."""

    INSERT = 0
    UPDATE_BEFORE = 1
    UPDATE_AFTER = 2
    DELETE = 3

    def __str__(self) -> str:
        return ("+I", "-U", "+U", "-D")[self.value]


class Row(Subscriptable):
    """A record. As in PyFlink, a row without names has no `_fields` attribute.

    >>> row = Row(sensor="a", temp=20)
    >>> row.temp, row["temp"], row[1]
    (20, 20, 20)
    >>> Row("sensor", "temp")("a", 20) == row
    True
    """

    __slots__ = ("_fields", "_row_kind", "_values")

    _fields: list[str]
    _values: list[Any]
    _row_kind: RowKind

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        if kwargs:
            if args:
                raise ValueError("a Row takes positional or named fields, not both")
            _set_fields(self, list(kwargs))
        _set_values(self, list(args or kwargs.values()))
        _set_kind(self, RowKind.INSERT)

    @staticmethod
    def of_kind(row_kind: RowKind, /, *args: Any, **kwargs: Any) -> Row:
        row = Row(*args, **kwargs)
        row.set_row_kind(row_kind)
        return row

    def get_row_kind(self) -> RowKind:
        return self._row_kind

    def set_row_kind(self, row_kind: RowKind) -> None:
        _set_kind(self, row_kind)

    def set_field_names(self, field_names: Iterable[str]) -> None:
        _set_fields(self, list(field_names))

    def get_fields_by_names(self, names: Iterable[str]) -> list[Any]:
        """The named values in the order asked; all the values, if the row has no names."""
        return self._values if self._names() is None else [self[name] for name in names]

    def as_dict(self, recursive: bool = False) -> dict[str, Any]:
        """The fields by name. With `recursive`, rows inside them become dicts too."""
        names = self._names()
        if names is None:
            raise TypeError("a Row without field names cannot become a dict")
        return dict(zip(names, map(_plain, self._values) if recursive else self._values))

    def _names(self) -> list[str] | None:
        return getattr(self, "_fields", None)

    def _no_field(self, name: str) -> str:
        names = self._names()
        known = f"its fields are {', '.join(map(str, names))}" if names else "its fields have no names"
        return f"the Row has no field {name!r}: {known}"

    def _position(self, name: str) -> int:
        try:
            return self._fields.index(name)
        except (AttributeError, ValueError):
            raise ValueError(self._no_field(name)) from None

    def __call__(self, *values: Any) -> Row:
        """Make a row that has this row's values as its field names."""
        if len(values) > len(self._values):
            raise ValueError(f"{len(values)} values are too many for the fields {self._values}")
        return _restore(self._values, values, self._row_kind)

    def __getitem__(self, item: int | slice | str) -> Any:
        return self._values[self._position(item) if isinstance(item, str) else item]

    def __setitem__(self, item: int | slice | str, value: Any) -> None:
        self._values[self._position(item) if isinstance(item, str) else item] = value

    def __getattr__(self, name: str) -> Any:
        if name in Row.__slots__:
            raise AttributeError(name)
        try:
            return self._values[self._fields.index(name)]
        except (AttributeError, ValueError, IndexError):
            raise AttributeError(self._no_field(name)) from None

    def __setattr__(self, name: str, value: Any) -> None:
        if name in Row.__slots__:
            object.__setattr__(self, name, value)
        elif name in (self._names() or ()):
            self[name] = value
        else:
            raise AttributeError(self._no_field(name))

    def __contains__(self, item: object) -> bool:
        names = self._names()
        return item in (self._values if names is None else names)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Row) or self._row_kind is not other._row_kind:
            return False
        mine, theirs = self._names(), other._names()
        if mine == theirs:
            return self._values == other._values
        return mine is not None and theirs is not None and self.as_dict() == other.as_dict()

    def __hash__(self) -> int:
        # Named rows are equal whatever the order of their fields.
        names = self._names()
        return hash(tuple(self._values) if names is None else frozenset(zip(names, self._values)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._names(), tuple(self._values), self._row_kind)

    def __repr__(self) -> str:
        names = self._names()
        if names is None:
            return f"<Row({', '.join(map(repr, self._values))})>"
        return f"Row({', '.join(f'{name}={value!r}' for name, value in zip(names, self._values))})"


# The slots' own setters pass by Row.__setattr__, which costs more than the rest of making a row.
_set_fields = vars(Row)["_fields"].__set__
_set_values = vars(Row)["_values"].__set__
_set_kind = vars(Row)["_row_kind"].__set__


def row_maker(names: Iterable[str]) -> Callable[[Sequence[Any]], Row]:
    """Return a fast constructor of rows with these field names. It copies the values it is given."""
    fields, new, insert = list(names), object.__new__, RowKind.INSERT

    def make(values: Sequence[Any]) -> Row:
        row = new(Row)
        _set_fields(row, fields)
        _set_values(row, [*values])
        _set_kind(row, insert)
        return row

    return make


def _restore(names: list[str] | None, values: Sequence[Any], kind: RowKind) -> Row:
    row = Row.of_kind(kind, *values)
    if names is not None:
        row.set_field_names(names)
    return row


def _plain(value: Any) -> Any:
    if isinstance(value, Row):
        return value.as_dict(recursive=True)
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value
