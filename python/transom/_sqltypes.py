"""Reads a type in Flink's SQL spelling, such as "MAP<STRING, DECIMAL(10, 2)>"."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable

from transom._datatypes import DataType, DataTypes, RowField

_TOKEN = re.compile(r"`(?:[^`]|``)*`|'(?:[^']|'')*'|\w+|\S")

_SCALARS: dict[str, Callable[..., DataType]] = {
    name: getattr(DataTypes, name)
    for name in [
        "BOOLEAN",
        "TINYINT",
        "SMALLINT",
        "INT",
        "BIGINT",
        "FLOAT",
        "DOUBLE",
        "DECIMAL",
        "CHAR",
        "VARCHAR",
        "STRING",
        "BINARY",
        "VARBINARY",
        "BYTES",
        "DATE",
        "TIME",
        "TIMESTAMP",
        "TIMESTAMP_LTZ",
    ]
}
_SCALARS.update(INTEGER=DataTypes.INT, DEC=DataTypes.DECIMAL, NUMERIC=DataTypes.DECIMAL)

_COLLECTIONS = {"ARRAY": DataTypes.ARRAY, "MULTISET": DataTypes.MULTISET}


class _Unknown(Exception):
    """The text is not a type that has a shape."""


def parse(text: str) -> DataType | None:
    """The type that `text` names, or None."""
    reader = _Reader(text)
    try:
        parsed = reader.read_type()
    except _Unknown:
        return None
    return None if reader.tokens else parsed


class _Reader:
    def __init__(self, text: str) -> None:
        self.tokens: deque[str] = deque(_TOKEN.findall(text))

    def read_type(self) -> DataType:
        parsed = self._element()
        while True:
            if self._accept("NOT", "NULL"):
                parsed = parsed.not_null()
            elif self._peek() in _COLLECTIONS:
                parsed = _COLLECTIONS[self._next().upper()](parsed)
            elif not self._accept("NULL"):
                return parsed

    def _element(self) -> DataType:
        name = self._next().upper()
        if name in _COLLECTIONS:
            self._expect("<")
            element = self.read_type()
            self._expect(">")
            return _COLLECTIONS[name](element)
        if name == "MAP":
            self._expect("<")
            key = self.read_type()
            self._expect(",")
            value = self.read_type()
            self._expect(">")
            return DataTypes.MAP(key, value)
        return self._row() if name == "ROW" else self._scalar(name)

    def _scalar(self, name: str) -> DataType:
        sizes = []
        if self._accept("("):
            sizes.append(self._number())
            if self._accept(","):
                sizes.append(self._number())
            self._expect(")")
        if name == "DOUBLE":
            self._accept("PRECISION")
        elif name == "TIMESTAMP" and self._accept("WITH", "LOCAL", "TIME", "ZONE"):
            name = "TIMESTAMP_LTZ"
        elif name in ("TIME", "TIMESTAMP"):
            self._accept("WITHOUT", "TIME", "ZONE")
        if name not in _SCALARS:
            raise _Unknown
        return _SCALARS[name](*sizes)

    def _row(self) -> DataType:
        closing = {"<": ">", "(": ")"}.get(self._next())
        if closing is None:
            raise _Unknown
        fields: list[RowField] = []
        while not self._accept(closing):
            if fields:
                self._expect(",")
            name = self._next()
            if name.startswith("`"):
                name = name[1:-1].replace("``", "`")
            fields.append(RowField(name, self.read_type()))
            if self._peek().startswith("'"):
                self._next()  # the field's description
        return DataTypes.ROW(fields)

    def _number(self) -> int:
        if not self._peek().isdecimal():
            raise _Unknown
        return int(self._next())

    def _peek(self, ahead: int = 0) -> str:
        return self.tokens[ahead].upper() if ahead < len(self.tokens) else ""

    def _next(self) -> str:
        if not self.tokens:
            raise _Unknown
        return self.tokens.popleft()

    def _accept(self, *words: str) -> bool:
        if any(self._peek(i) != word for i, word in enumerate(words)):
            return False
        for _ in words:
            self._next()
        return True

    def _expect(self, word: str) -> None:
        if not self._accept(word):
            raise _Unknown
