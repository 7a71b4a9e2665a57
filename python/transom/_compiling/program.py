"""The program that the host runs: its nodes and its tables."""

from __future__ import annotations

import struct
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

Node = dict[str, Any]


class Refusal(NamedTuple):
    """Why a function is not compiled. The file is empty and the line 0 if it has no source."""

    file: str
    line: int
    reason: str


class Refused(Exception):
    """Ends the translation of an entry."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.refusal = Refusal("", 0, reason)

    def locate(self, file: str, line: int) -> None:
        """The first place given, which is the innermost, stays."""
        if not self.refusal.file:
            self.refusal = Refusal(file, line, self.refusal.reason)


def node(op: str, *args: Node, **fields: Any) -> Node:
    return {"op": op, "args": list(args), **fields} if args else {"op": op, **fields}


def scalar(value: object) -> Node | None:
    """The literal for None, a truth value, a number or a string. Anything else has none."""
    if value is None or type(value) is bool:
        return node(str(value).lower())
    if type(value) is int:
        if not -(2**63) <= value < 2**63:
            raise Refused("an integer does not fit in 64 bits")
        return node("int", s=str(value))
    if type(value) is float:
        return node("float", s=str(struct.unpack("<Q", struct.pack("<d", value))[0]))
    if type(value) is str:
        if not value.isascii() and any("\ud800" <= character <= "\udfff" for character in value):
            raise Refused("a string holds a lone surrogate")
        return node("str", s=value)
    return None


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def walk(root: Node) -> list[Node]:
    found = [root]
    for each in found:
        found += each.get("args", ())
    return found


class Program:
    def __init__(self) -> None:
        self.entries: dict[str, int] = {}
        self.functions: list[Node] = []
        self.constants: list[Node] = []
        self.classes: list[Node] = []
        # The number of each helper that has been translated.
        self.helpers: dict[Hashable, int] = {}
        # What the classes have besides their fields: properties, methods and attributes of the class.
        self.members: set[str] = set()

    def draft(self) -> Program:
        """A copy to add an entry to, which is dropped if the entry is refused."""
        copy = Program()
        vars(copy).update({name: table.copy() for name, table in vars(self).items()})
        return copy

    def function(self, params: int, local_count: int, body: Sequence[Node], *, yields: bool = False) -> int:
        stores = self.stores(node("block", *body))
        made = {"params": params, "locals": local_count, "stores": stores, "yields": yields, "body": list(body)}
        self.functions.append(made)
        return len(self.functions) - 1

    def constant(self, container: Node) -> Node:
        return node("constant", n=_number(self.constants, container))

    def unfolded(self, value: Node) -> Node:
        """The container that a constant stands for, or else the node itself."""
        return self.constants[value["n"]] if value["op"] == "constant" else value

    def record(self, kind: str, cls: type, fields: Sequence[str], *, frozen: bool = False) -> int:
        entry = {"kind": kind, "module": cls.__module__, "name": cls.__qualname__, "fields": list(fields)}
        return _number(self.classes, {**entry, "frozen": frozen})

    def stores(self, root: Node) -> bool:
        """Whether running it may store into a container."""
        for each in walk(root):
            if each["op"] == "call" and self.functions[each["n"]]["stores"]:
                return True
            if each["op"] in ("assign", "update", "for") and any(map(_is_in_container, _targets(each))):
                return True
        return False

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("entries", "functions", "constants", "classes")}


def _number(table: list[Node], entry: Node) -> int:
    if entry not in table:
        table.append(entry)
    return table.index(entry)


def _targets(statement: Node) -> list[Node]:
    args: list[Node] = statement["args"]
    return args[1:] if statement["op"] == "assign" else args[:1]


def _is_in_container(target: Node) -> bool:
    if target["op"] == "unpack":
        return any(map(_is_in_container, target.get("args", ())))
    return bool(target["op"] != "local")
