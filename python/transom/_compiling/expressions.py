"""Translates the expressions of one function."""

from __future__ import annotations

import abc
import ast
import operator
from types import FunctionType, MethodType
from typing import Any

from transom._compiling.classes import record_of
from transom._compiling.known import UNOPENED, Known, Property, Reader
from transom._compiling.program import Node, Program, Refused, node, scalar
from transom._compiling.sources import mangled

_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"}
_BINARY = {**_ARITHMETIC, ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>"}
_UNARY = {ast.USub: "-", ast.UAdd: "+", ast.Not: "not", ast.Invert: "~"}
_ORDERINGS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_COMPARISONS = {**_ORDERINGS, ast.In: "in", ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not"}
_FOLDED = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Pow: operator.pow}
_CONSTRUCTS = {
    **dict.fromkeys(("ListComp", "SetComp", "DictComp"), "a comprehension"),
    **dict.fromkeys(("Lambda", "FunctionDef", "AsyncFunctionDef"), "a nested function"),
    **dict.fromkeys(("Yield", "YieldFrom"), "the value of a yield"),
    "GeneratorExp": "a generator expression",
    "Set": "a set",
    "NamedExpr": ":=",
    "Starred": "unpacking with *",
    "ClassDef": "a nested class",
    "Delete": "del",
    "While": "a while loop",
    "ImportFrom": "import",
}
# Stands for a constant that `open` has yet to set. It is told by identity.
UNSET = node("none")

_SINGLETONS = ("none", "true", "false")
_LARGEST_EXPONENT = 1000


class Context:
    """What the functions of one entry share."""

    def __init__(self, program: Program, reader: Reader, *, creates: bool) -> None:
        self.program, self.reader = program, reader
        # Whether the entry makes an accumulator.
        self.creates = creates
        self.in_progress: list[FunctionType] = []


class Expressions(abc.ABC):
    def __init__(self, context: Context, function: FunctionType | None = None, class_name: str = "") -> None:
        self.context, self.program, self.reader = context, context.program, context.reader
        self.function, self.class_name = function, class_name
        self.slots: dict[str, int] = {}
        # The local names that stand for a known value: self, and what the function imports.
        self.fixed: dict[str, Any] = {}

    @abc.abstractmethod
    def call(self, tree: ast.Call) -> Node: ...

    @abc.abstractmethod
    def apply(self, callee: Known, args: list[Node], keywords: dict[str, Node]) -> Node: ...

    def locate(self, refused: Refused, tree: ast.expr | ast.stmt) -> None:
        if self.function is not None:
            refused.locate(self.function.__code__.co_filename, tree.lineno)

    def expression(self, tree: ast.expr) -> Node:
        try:
            return self.value(self.resolve(tree))
        except Refused as refused:
            self.locate(refused, tree)
            raise

    def resolve(self, tree: ast.expr) -> Known | Node:
        """What a name or an attribute is known to be, or else the code that works the expression out."""
        try:
            if isinstance(tree, ast.Name):
                return self._name(tree)
            if isinstance(tree, ast.Attribute):
                return self.member(self.resolve(tree.value), tree)
            if isinstance(tree, ast.Constant):
                return Known(tree.value, "a literal")
            return self.call(tree) if isinstance(tree, ast.Call) else self._computed(tree)
        except Refused as refused:
            self.locate(refused, tree)
            raise

    def value(self, found: Known | Node) -> Node:
        if not isinstance(found, Known):
            return found
        if found.value is UNOPENED:
            return UNSET
        return scalar(found.value) or self.program.constant(self._literal(found.value, found.name))

    def slot(self, name: str) -> int:
        return self.slots.setdefault(name, len(self.slots))

    def member(self, holder: Known | Node, tree: ast.Attribute) -> Known | Node:
        name = mangled(tree.attr, self.class_name)
        if isinstance(holder, Known):
            found = self.reader.attribute(holder.value, name)
            if type(found) is Property:
                return self.apply(Known(MethodType(found.getter, found.holder), name), [], {})
            return Known(found, f"{holder.name}.{tree.attr}")
        is_field = any(name in each["fields"] for each in self.program.classes)
        if name.startswith("__") or (name in self.program.members and not is_field):
            raise Refused(f"{name} is not an attribute that __init__ sets")
        return node("attr", holder, s=name)

    def operator_of(self, op: ast.operator, left: Node, right: Node) -> str:
        symbol = _BINARY.get(type(op))
        if symbol is None:
            raise Refused("@ is not compiled")
        kinds = {self._kind(left), self._kind(right)}
        if not kinds.isdisjoint(("tuple", "list", "dict")):
            raise Refused(f"{symbol} of lists, tuples or dicts is not compiled")
        if symbol == "%" and self._kind(left) in ("str", "join"):
            raise Refused("formatting with % is not compiled; an f-string is")
        if symbol == "**" and right is not UNSET and (right["op"] != "int" or int(right["s"]) < 0):
            raise Refused("** is compiled only with a whole, constant exponent; math.sqrt is compiled")
        if symbol == "**" and self._kind(left) in ("float", "/"):
            raise Refused("** of a float is not compiled; multiply instead")
        return symbol

    def sequence(self, op: str, items: list[Node]) -> Node:
        if op == "list" and not items and self.context.creates:
            raise Refused("the accumulator holds a list that grows")
        return node(op, *items)

    def _kind(self, value: Node) -> str:
        is_named = value["op"] in ("builtin", "binary")
        return str(value["s"] if is_named else self.program.unfolded(value)["op"])

    def _name(self, tree: ast.Name) -> Known | Node:
        assert self.function is not None
        name, code = mangled(tree.id, self.class_name), self.function.__code__
        if name in self.fixed:
            return Known(self.fixed[name], tree.id)
        if name in code.co_varnames or name in code.co_cellvars:
            return node("local", n=self.slot(name))
        return Known(self.reader.variable(self.function, name), tree.id)

    def _literal(self, value: Any, name: str, *, in_record: bool = False) -> Node:
        made = scalar(value)
        if made is not None:
            return made
        kind = type(value)
        is_container = kind is tuple or (kind in (list, dict) and not in_record)
        if is_container and kind is dict:
            if any(type(key) is not str for key in value):
                raise Refused(f"{name} has a key that is not a string")
            return node("dict", *(self._literal(part, name) for pair in value.items() for part in pair))
        if is_container:
            return node(kind.__name__, *(self._literal(part, name, in_record=in_record) for part in value))
        if isinstance(value, tuple):
            fields = (self._literal(part, name, in_record=True) for part in value)
            return node("new", *fields, n=record_of(kind, self.program).number)
        raise Refused(f"{name} holds a {kind.__name__}, which is not compiled as a value")

    def _computed(self, tree: ast.expr) -> Known | Node:
        if isinstance(tree, (ast.Tuple, ast.List)):
            return self.sequence(type(tree).__name__.lower(), [self.expression(each) for each in tree.elts])
        if isinstance(tree, ast.Dict):
            return self._dict(tree)
        if isinstance(tree, ast.Subscript):
            return self._subscript(tree)
        if isinstance(tree, ast.BinOp):
            return self._binary(tree)
        if isinstance(tree, ast.UnaryOp):
            return self._unary(tree)
        if isinstance(tree, ast.BoolOp):
            return node(type(tree.op).__name__.lower(), *map(self.expression, tree.values))
        if isinstance(tree, ast.Compare):
            return self._comparison(tree)
        if isinstance(tree, ast.IfExp):
            return node("choose", *map(self.expression, (tree.test, tree.body, tree.orelse)))
        if isinstance(tree, ast.JoinedStr):
            return node("join", *map(self.expression, tree.values))
        if isinstance(tree, ast.FormattedValue):
            if tree.format_spec is not None or tree.conversion not in (-1, ord("s")):
                raise Refused("a format or a conversion in an f-string is not compiled")
            return self.expression(tree.value)
        raise not_compiled(tree)

    def _dict(self, tree: ast.Dict) -> Node:
        parts = []
        for key, value in zip(tree.keys, tree.values):
            if key is None:
                raise Refused("unpacking with ** is not compiled")
            parts += [self.expression(key), self.expression(value)]
            if parts[-2] is not UNSET and parts[-2]["op"] in (*_SINGLETONS, "int", "float", "tuple"):
                raise Refused("a dict has a key that is not a string")
        return node("dict", *parts)

    def _subscript(self, tree: ast.Subscript) -> Node:
        holder, key = self.expression(tree.value), tree.slice
        if not isinstance(key, ast.Slice):
            return node("index", holder, self.expression(key))
        if key.step is not None:
            raise Refused("a slice with a step is not compiled")
        bounds = (node("none") if bound is None else self.expression(bound) for bound in (key.lower, key.upper))
        return node("slice", holder, *bounds)

    def _binary(self, tree: ast.BinOp) -> Known | Node:
        found = [self.resolve(tree.left), self.resolve(tree.right)]
        ints = [each.value for each in found if isinstance(each, Known) and type(each.value) is int]
        fold = _FOLDED.get(type(tree.op))
        # So 2**63 - 1 is compiled, though a part of it is too large.
        if len(ints) == 2 and fold is not None and (fold is not operator.pow or 0 <= ints[1] <= _LARGEST_EXPONENT):
            return Known(fold(*ints), "a literal")
        left, right = map(self.value, found)
        return node("binary", left, right, s=self.operator_of(tree.op, left, right))

    def _unary(self, tree: ast.UnaryOp) -> Known | Node:
        found = self.resolve(tree.operand)
        if isinstance(tree.op, ast.USub) and isinstance(found, Known) and type(found.value) in (int, float):
            return Known(-found.value, "a literal")
        return node("unary", self.value(found), s=_UNARY[type(tree.op)])

    def _comparison(self, tree: ast.Compare) -> Node:
        operands, names = [self.expression(tree.left)], []
        for op, right in zip(tree.ops, tree.comparators):
            name = _COMPARISONS[type(op)]
            found = self._set(right) if isinstance(right, ast.Set) else self.resolve(right)
            is_set = isinstance(found, Known) and type(found.value) in (set, frozenset)
            if isinstance(found, Known) and is_set and name.endswith("in") and right is tree.comparators[-1]:
                if any(type(member) is not str for member in found.value):
                    raise Refused("only a set of strings is compiled; use a tuple")
                name, found = f"{name} set", Known(tuple(sorted(found.value)), found.name)
            operands.append(self.value(found))
            if name.startswith("is") and operands[-1]["op"] not in _SINGLETONS:
                raise Refused("`is` is compiled only before None, True or False")
            names.append(name)
        return node("compare", *operands, names=names)

    def _set(self, tree: ast.Set) -> Known:
        members = [self.expression(each) for each in tree.elts]
        return Known({each["s"] if each["op"] == "str" else None for each in members}, "a literal")


def not_compiled(tree: ast.AST) -> Refused:
    kind = type(tree).__name__
    return Refused(f"{_CONSTRUCTS.get(kind, kind.lower())} is not compiled")
