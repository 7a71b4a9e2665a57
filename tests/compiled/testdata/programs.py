"""Random programs: a chain of row functions, and perhaps an aggregate or a reduce after it."""

from __future__ import annotations

from random import Random
from typing import Any

from expressions import OUTSIDE, SCALARS, Scope, Writer, indented, merged
from inputs import FIELDS
from records import KINDS, MUTABLE, Record

PRELUDE = f'''import collections, dataclasses, json, math, typing
from math import sqrt as root
from pyflink.common import Row, RowKind
from pyflink.datastream import Function, ProcessWindowFunction

@dataclasses.dataclass
class Reading:
{chr(10).join(f"    {field}: object = None" for field in FIELDS)}

class Shown:
    def __repr__(self):
        return f"{{type(self).__name__}}({{vars(self)}})"

def show(value):
    """Every type, and every bit but those of a NaN. It is not compiled."""
    return ascii((type(value).__name__, value))

class Show(ProcessWindowFunction):
    def process(self, key, context, elements):
        yield " ".join(map(show, elements))
'''

_METHODS = {"map": "map", "flat_map": "flat_map", "filter": "filter", "key": "get_key", "time": "extract_timestamp"}
_SHAPES = {"tuple": "columns", "row": "row", "dict": "dict", "Reading": "dataclass"}
_STARTS = {
    "int": ["0", "1"],
    "float": ["0", "0.0", "-0.0", "float('inf')", "-math.inf"],
    "str": ["''"],
    "bool": ["False", "0"],
    "maybe": ["None"],
}
# @ is the field so far, and # a new value of its type.
_FOLDS = {
    "int": ["@ + #", "@ + 1", "@ - #", "max(@, #)", "min(#, @)", "(@ * 31 + #) % 1000003", "@ ^ #"],
    "float": ["@ + #", "@ + #", "max(@, #)", "min(@, #)", "@ * 0.9 + # * 0.1", "@ + (# - @) / 3", "#"],
    "str": ["(@ + #)[-12:]", "max(@, #)", "@ or #", "#"],
    "bool": ["@ or #", "@ != #"],
    "maybe": ["# if @ is None else @", "@ if # is None else max(@ or 0, # or 0)"],
}


class Program:
    """`source` is lines, typed or sparse. Its aggregate may fail only if it `raises`. The engine needs it `keyed`."""

    def __init__(self, rng: Random, number: int, source: str, *, raises: bool, keyed: bool) -> None:
        self.rng, self.writer, self.number, self.raises = rng, Writer(rng), number, raises
        self.lines: list[str] = []
        self.steps: list[dict[str, Any]] = []
        self._names = 0
        self._shape = "" if source == "lines" else rng.choice(list(_SHAPES))
        self._record = Record(rng, _SHAPES.get(self._shape, "json"), "Reading", FIELDS)
        # Whether all its functions are in the subset, and whether the latest is not.
        self.is_inside, self._is_outside = True, False
        self._constants = self._module_constants()
        is_aggregated = rng.random() < 0.65
        if source == "lines":
            self._parse()
        if source == "lines" or not is_aggregated or rng.random() < 0.3:
            for role in rng.choices(["map", "map", "filter", "flat_map"], k=rng.randint(not is_aggregated, 2)):
                self._row_function(role)
        # Columns of the source give the key and the time, unless a function has replaced the row.
        self.has_columns = all(step["role"] == "filter" for step in self.steps)
        self.end = "aggregate" if is_aggregated else rng.choice(["sink", "window"])
        if keyed and self.end != "sink" and (not self.has_columns or rng.random() < 0.2):
            self._row_function("time")
            self._row_function("key")
        if is_aggregated:
            rng.choice([self._stream_style, self._stream_style, self._table_style, self._reduce])()

    def _name(self, stem: str) -> str:
        self._names += 1
        return f"{stem}{self.number}_{self._names}"

    def _module_constants(self) -> Scope:
        number, table, helper = self._name("N"), self._name("TABLE"), self._name("helper")
        kind = self.rng.choice(["int", "float", "str"])
        scope = {"int": ["a", "n"], "float": ["b"], "str": ["c"]}
        body = [*self.writer.statements(scope, self.rng.randint(0, 1)), f"return {self.writer.expression(kind, scope)}"]
        self.lines += [f"{number} = {self.rng.randint(-5, 99)}", f"{table} = {{'paid': 1.5, 'a': 2, '': -0.0}}"]
        self.lines += [f"def {helper}(a, b=0.5, *, c='x', n={number}):", *indented(body)]
        constants = {"int": [number], "float": [f'{table}["a"]']}
        self._calls = {kind: [f"{helper}(<int>)", f"{helper}(<int>, c=<str>, b=<float>)"]}
        self._calls.setdefault("float", []).append(f"{table}.get(<str>, 0.25)")
        return constants

    def _scope(self, *scopes: Scope) -> Scope:
        scope = merged(*scopes, self._constants)
        kind = self.rng.choice(list(self._calls))
        if not scope.get("pure") and self.rng.random() < 0.4:
            scope[kind] = [*scope.get(kind, ()), self.writer.fill(self.rng.choice(self._calls[kind]), scope, 0)]
        return scope

    def _opening(self, scope: Scope, *, has_self: bool) -> list[str]:
        """The first statements of a function. Now and then they take it just outside the subset."""
        lines = self.writer.statements(scope, self.rng.choice([0, 0, 1, 2]))
        if self.rng.random() > 0.07:
            return lines
        self.is_inside, self._is_outside, name = False, True, self._name("state")
        effects = [
            ([f"{name} = 0"], [f"global {name}", f"{name} += 1", f"outside = {name}"]),
            ([f"{name} = [0]"], [f"{name}[0] += 1", f"outside = {name}[0]"]),
            ([f"{name} = []", f"def note_{name}():", f"    {name}.append(1)"], [f"outside = len({name})"]),
            ([f"{name} = 1", f"def bump_{name}():", f"    global {name}", f"    {name} += 1"], [f"outside = {name}"]),
            ([], [f"self.{name} = outside = getattr(self, {name!r}, 0) + 1"]),
        ]
        pure = ([], [f"outside = {self.writer.fill(self.rng.choice(OUTSIDE), scope)}"])
        definitions, statements = self.rng.choice([pure, self.rng.choice(effects if has_self else effects[:-1])])
        self.lines += definitions
        scope["float"] = [*scope["float"], "outside", "outside"]
        return lines + statements

    def _step(self, role: str, name: str, **more: Any) -> None:
        self.steps.append({"role": role, "name": name, "shape": self._shape, "outside": self._is_outside, **more})
        self._is_outside = False

    def _class(self, name: str, constant: str, methods: list[tuple[str, list[str]]]) -> None:
        """The constant is an attribute, which the class, __init__, open or a property gives."""
        value = self.rng.randint(1, 9)
        members = self.rng.choice(
            [
                [f"{constant} = {value}"],
                [f"def __init__(self, n={value}):", f"    self.{constant} = n"],
                [f"{constant} = None", "def open(self, context):", f"    self.{constant} = {value}"],
                ["@property", f"def {constant}(self):", f"    return {value}"],
            ]
        )
        for signature, body in methods:
            members += [f"def {signature}:", *indented(body)]
        if self.rng.random() < 0.2:
            self.lines += [f"class Base{name}(Function):", *indented(members), f"class {name}(Base{name}):", "    pass"]
        else:
            self.lines += [f"class {name}(Function):", *indented(members)]

    def _new_record(self, kinds: list[str], fields: dict[str, str]) -> Record:
        record = Record(self.rng, self.rng.choice(kinds), self._name("Record"), fields)
        self.lines += record.definition()
        return record

    def _fields(self, kinds: list[str] = SCALARS) -> dict[str, str]:
        return {f"f{place}": self.rng.choice(kinds) for place in range(self.rng.randint(1, 4))}

    def _built(self, record: Record, scope: Scope) -> str:
        return record.build([self.writer.expression(kind, scope) for kind in record.fields.values()])

    def _parse(self) -> None:
        name = self._name("parse")
        forms = [f"{name} = json.loads", f"{name} = lambda line: json.loads(line.strip())"]
        forms += [f"def {name}(line):\n    import json\n    return json.loads(line)"]
        self.lines.append(self.rng.choice(forms))
        self._step("map", name)

    def _row_function(self, role: str) -> None:
        name, constant, form = self._name(role), self._name("c"), self.rng.choice(["def", "def", "closure", "class"])
        own = {"def": {}, "closure": {"int": [constant]}, "class": {"int": [f"self.{constant}"]}}[form]
        scope = self._scope(self._record.scope("row"), own, {"pure": ["yes"]} if role == "flat_map" else {})
        body = self._opening(scope, has_self=form == "class")
        ending, made = self._ending(role, scope)
        body += ending
        if form == "class":
            parameters = "self, row, stamp" if role == "time" else "self, row"
            self._class(name, constant, [(f"{_METHODS[role]}({parameters})", body)])
        elif form == "closure":
            inner = ["def inner(row):", *indented(body), "return inner"]
            self.lines += [f"def make_{name}({constant}):", *indented(inner), f"{name} = make_{name}(3)"]
        elif len(body) == 1 and body[0].startswith("return "):
            self.lines.append(f"_, {name} = lambda row: None, lambda row: ({body[0].removeprefix('return ')})")
        else:
            self.lines += [f"def {name}(row):", *indented(body)]
        self._step(role, name)
        if made is not None:
            self._record, self._shape = made, ""

    def _ending(self, role: str, scope: Scope) -> tuple[list[str], Record | None]:
        fill = self.writer.fill
        if role == "filter":
            return [fill("return <bool> or <int> % <2|3>", scope)], None
        if role == "time":
            return [fill(f"return {scope['time'][0]} <+ 0|+ 5|// 10 * 10>", scope)], None
        if role == "key":
            key = scope["key"][0]
            return [fill(f"return <{key}|{key}.upper()|{key} in 'ab'|({key}, 1)|'abc'.find({key})>", scope)], None
        row = self._record
        if role == "map" and row.kind in (*MUTABLE, "json") and self.rng.random() < 0.25:
            field = self.rng.choice(list(row.fields)[2:])
            return [
                f"{row.place('row', field)} = {self.writer.expression(row.fields[field], scope)}",
                "return row",
            ], row
        kinds = [kind for kind in KINDS if role == "map" or kind != "object"]
        made = self._new_record(kinds, {"k": "key", "t": "time", **self._fields([*SCALARS, "words"])})
        if role == "map":
            return [f"return {self._built(made, scope)}"], made
        first, each = self._built(made, scope), self._built(made, merged(scope, {"str": ["w"] * 5}))
        forms = [
            [fill("if <bool>:", scope), f"    yield {first}", fill("for w in <words>:", scope), f"    yield {each}"],
            [fill("if <bool> and <bool>:", scope), fill("    return <None|[]>", scope), f"return [{first}]"],
            [f"yield from ({first}, {self._built(made, scope)})"],
        ]
        return self.rng.choice(forms), made

    def _guarded(self, body: list[str], otherwise: str) -> list[str]:
        return body if self.raises else ["try:", *indented(body), "except Exception:", f"    {otherwise}"]

    def _folded(self, record: Record, scope: Scope, *, in_place: bool) -> list[str]:
        """Statements that fold the values of the scope into acc, and return it."""
        lines, values = [], []
        for field, kind in record.fields.items():
            place = record.place("acc", field)
            fold = self.rng.choice(_FOLDS.get(kind, ["@"])).replace("@", place)
            values.append(fold.replace("#", f"({self.writer.expression(kind, scope, 1)})"))
            is_sum = fold == f"{place} + #"
            lines.append(values[-1].replace(" + ", " += ", 1) if is_sum else f"{place} = {values[-1]}")
        skipping = [self.writer.fill("if <bool> and <bool>:", scope), "    return acc"] * (self.rng.random() < 0.2)
        return skipping + ([*lines, "return acc"] if in_place else [f"return {record.build(values)}"])

    def _fold(self, record: Record, scopes: list[Scope], *, in_place: bool, has_self: bool = True) -> list[str]:
        scope = self._scope(*scopes)
        body = self._opening(scope, has_self=has_self) + self._folded(record, scope, in_place=in_place)
        return self._guarded(body, "return acc")

    def _result(self, record: Record) -> list[str]:
        scope = self._scope(record.scope("acc"))
        ways = ["show(acc)", "show(acc)", self.writer.expression(self.rng.choice(SCALARS), scope)]
        ways += [self._built(self._new_record(["tuple", "dict", "row"], self._fields()), scope)]
        return self._guarded([f"return {self.rng.choice(ways)}"], "return 'failed'")

    def _creation(self, record: Record) -> tuple[str, list[str]]:
        values = [self.rng.choice(_STARTS[kind]) for kind in record.fields.values()]
        return "create_accumulator(self)", [f"return {record.build(values)}"]

    def _stream_style(self) -> None:
        name, constant, fields = self._name("Stream"), self._name("c"), self._fields()
        record = self._new_record([*KINDS, *["scalar"] * 9 * (len(fields) == 1)], fields)
        in_place = record.kind in MUTABLE and self.rng.random() < 0.8
        row = [self._record.scope("row"), {"int": [f"self.{constant}"]}]
        add = self._fold(record, row, in_place=in_place)
        self._step("add", name)
        merge = self._fold(record, [record.scope("other")], in_place=in_place)
        methods = [self._creation(record), ("add(self, row, acc)", add), ("merge(self, acc, other)", merge)]
        methods += [("retract(self, row, acc)", self._fold(record, row, in_place=in_place))]
        self._class(name, constant, [*methods, ("get_result(self, acc)", self._result(record))])

    def _table_style(self) -> None:
        name, constant, record = self._name("Table"), self._name("c"), self._new_record(MUTABLE, self._fields())
        parameters, row, columns = "row", self._record.scope("row"), []
        if self.has_columns:
            columns, is_starred = self.rng.sample(list(FIELDS)[2:], self.rng.randint(1, 3)), self.rng.random() < 0.3
            parameters = "*args" if is_starred else ", ".join(f"in_{each}" for each in columns)
            names = [f"args[{place}]" if is_starred else f"in_{each}" for place, each in enumerate(columns)]
            row = merged(*({FIELDS[each]: [names[place]]} for place, each in enumerate(columns)))
        scopes, self._shape = [row, {"int": [f"self.{constant}"]}], ""
        methods = [(f"accumulate(self, acc, {parameters})", self._fold(record, scopes, in_place=True))]
        self._step("accumulate", name, columns=columns)
        methods += [(f"retract(self, acc, {parameters})", self._fold(record, scopes, in_place=True))]
        merge = ["for other in others:", *indented(self._fold(record, [record.scope("other")], in_place=True))]
        methods += [("merge(self, acc, others)", merge), ("get_value(self, acc)", self._result(record))]
        self._class(name, constant, [self._creation(record), *methods])

    def _reduce(self) -> None:
        name, record = self._name("reduce"), self._record
        if record.kind in ("json", "columns"):  # What it returns must be what it reads.
            record = Record(self.rng, "dict" if record.kind == "json" else "tuple", "", record.fields)
        in_place = record.kind in MUTABLE and self.rng.random() < 0.5
        body = self._fold(record, [record.scope("row")], in_place=in_place, has_self=False)
        self.lines += [f"def {name}(acc, row):", *indented(body)]
        self._step("reduce", name)
