"""The shapes in which programs keep rows and accumulators."""

from __future__ import annotations

from random import Random

from expressions import Scope, indented

_BY_PLACE = ("tuple", "list", "unnamed", "row", "maker", "namedtuple", "typed", "columns")
_BY_KEY = ("dict", "json", "row", "maker", "columns")
_BY_ATTRIBUTE = ("row", "maker", "namedtuple", "typed", "columns", "dataclass", "frozen", "object")
MUTABLE = ["list", "dict", "unnamed", "row", "maker", "dataclass", "object"]
KINDS = [*MUTABLE, "tuple", "tuple", "dict", "namedtuple", "typed", "frozen"]


class Record:
    """`fields` gives the type of each. The kinds json and columns are only read, and a scalar is its one field."""

    def __init__(self, rng: Random, kind: str, name: str, fields: dict[str, str]) -> None:
        self.rng, self.kind, self.name, self.fields = rng, kind, name, fields

    def definition(self) -> list[str]:
        name, fields = self.name, list(self.fields)
        annotated = indented([*(f"{field}: object" for field in fields), "spare: object = None"])
        if self.kind == "maker":
            return [f"{name} = Row({', '.join(map(repr, fields))})"]
        if self.kind == "namedtuple":
            return [f"{name} = collections.namedtuple({name!r}, {fields})"]
        if self.kind == "typed":
            return [f"class {name}(typing.NamedTuple):", *annotated]
        if self.kind in ("dataclass", "frozen"):
            return [f"@dataclasses.dataclass(frozen={self.kind == 'frozen'})", f"class {name}:", *annotated]
        if self.kind != "object":
            return []
        stores = [f"self.{field} = {field}" for field in fields]
        return [f"class {name}(Shown):", *indented([f"def __init__(self, {', '.join(fields)}):", *indented(stores)])]

    def build(self, values: list[str]) -> str:
        listed = ", ".join(values)
        named = [f"{field}={value}" for field, value in zip(self.fields, values)]
        pairs = ", ".join(f"{field!r}: {value}" for field, value in zip(self.fields, values))
        shuffled = ", ".join(self.rng.sample(named, len(named)))
        ways = {
            "scalar": [listed],
            "tuple": [f"({listed},)"],
            "columns": [f"({listed},)"],
            "list": [f"[{listed}]"],
            "dict": [f"{{{pairs}}}", f"dict({shuffled})"],
            "json": [f"{{{pairs}}}"],
            "unnamed": [f"Row({listed})"],
            "row": [f"Row({', '.join(named)})", f"Row.of_kind(RowKind.INSERT, {', '.join(named)})"],
            "maker": [f"{self.name}({listed})"],
        }
        return self.rng.choice(ways.get(self.kind, [f"{self.name}({listed})", f"{self.name}({shuffled})"]))

    def place(self, variable: str, field: str) -> str:
        """One of the ways to name a field, for reading or for storing."""
        ways = [variable] if self.kind == "scalar" else []
        ways += [f"{variable}[{list(self.fields).index(field)}]"] if self.kind in _BY_PLACE else []
        ways += [f'{variable}["{field}"]'] if self.kind in _BY_KEY else []
        ways += [f"{variable}.{field}"] if self.kind in _BY_ATTRIBUTE else []
        return self.rng.choice(ways)

    def scope(self, variable: str) -> Scope:
        scope: Scope = {}
        for field, kind in self.fields.items():
            scope.setdefault(kind, []).append(self.place(variable, field))
        if self.kind == "json":
            scope["words"] = [f'{variable}["tags"]']
            scope["int"] += [f'{variable}["geo"]["n"]', f'{variable}.get("i",0)']
            scope["float"] += [f'{variable}["geo"].get("lat")']
            scope["maybe"] += [f'{variable}.get("o")', f'{variable}.get("absent")']
            scope["bool"] += [f'"x" in {variable}']
        return scope
