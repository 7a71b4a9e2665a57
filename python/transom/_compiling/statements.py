"""Translates the body of one function."""

from __future__ import annotations

import ast
import inspect
import sys
from collections.abc import Sequence
from types import FunctionType

from transom._compiling import library
from transom._compiling.calls import UNBOUND, Calls, parameters_of
from transom._compiling.expressions import UNSET, Context, not_compiled
from transom._compiling.known import Known
from transom._compiling.program import Node, Refused, node
from transom._compiling.sources import Definition, definition_of, mangled

_LONGEST_RANGE = 1000


class Body(Calls):
    def helper(self, function: FunctionType, receiver: object) -> int:
        key = (function, _Identity(receiver), self.context.creates)
        if function.__code__.co_flags & inspect.CO_GENERATOR:
            raise Refused(f"it calls the generator {function.__name__}")
        if key not in self.program.helpers:
            self.program.helpers[key] = translated(self.context, function, receiver, None)
        return self.program.helpers[key]

    def whole(self, definition: Definition, receiver: object, given: int | None) -> int:
        """An entry is `given` that many positional arguments, and a helper one for each parameter."""
        assert self.function is not None
        flags, parameters = self.function.__code__.co_flags, parameters_of(self.function)
        tree, inner = definition.tree, definition.source.inside(definition.tree)
        if isinstance(tree, ast.AsyncFunctionDef):
            raise Refused("it is async")
        self._stored = [each.id for each in inner if isinstance(each, ast.Name) and _is_store(each)]
        self._top: Sequence[ast.AST] = () if isinstance(tree, ast.Lambda) else tree.body
        if receiver is not UNBOUND:
            if not self.function.__code__.co_argcount or parameters[0].name in self._stored:
                raise Refused("it has no fixed self")
            self.fixed[parameters.pop(0).name] = receiver
        elif "__class__" in self.function.__code__.co_freevars and parameters and parameters[0].name in self._stored:
            raise Refused("it has no fixed self")
        if given is None:
            self.slots = {each.name: place for place, each in enumerate(parameters)}
        body = [] if given is None else self._prologue(parameters, given)
        if isinstance(tree, ast.Lambda):
            body.append(node("return", self.expression(tree.body)))
        else:
            body += self._statements(tree.body)
        yields = bool(flags & inspect.CO_GENERATOR)
        if yields and self.program.stores(node("block", *body)):
            raise Refused("a generator that changes a container or an object is not compiled")
        params = len(parameters) if given is None else given
        return self.program.function(params, len(self.slots), body, yields=yields)

    def _prologue(self, parameters: list[inspect.Parameter], given: int) -> list[Node]:
        named = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD][:given]
        self.slots = {name: place for place, name in enumerate(named)}
        extra = [node("local", n=self.slot(f" {place}")) for place in range(len(named), given)]
        if extra and not any(each.kind is each.VAR_POSITIONAL for each in parameters):
            raise Refused(f"it cannot take {given} argument(s)")
        prologue = []
        for each in parameters[len(named) :]:
            if each.kind is each.VAR_POSITIONAL:
                value = node("tuple", *extra)
            elif each.default is each.empty:
                raise Refused(f"it cannot take {given} argument(s)")
            else:
                value = self.default(each.default, each.name)
            prologue.append(node("assign", value, node("local", n=self.slot(each.name))))
        return prologue

    def _statements(self, trees: Sequence[ast.stmt]) -> list[Node]:
        made = []
        for tree in trees:
            try:
                made += self._statement(tree)
            except Refused as refused:
                self.locate(refused, tree)
                raise
        return made

    def _block(self, trees: Sequence[ast.stmt]) -> Node:
        return node("block", *self._statements(trees))

    def _statement(self, tree: ast.stmt) -> list[Node]:
        if isinstance(tree, ast.Assign):
            targets = [self._target(each) for each in tree.targets]
            return [node("assign", self.expression(tree.value), *targets)]
        if isinstance(tree, ast.AnnAssign) and (tree.value is not None or tree.simple):
            return [node("assign", self.expression(tree.value), self._target(tree.target))] if tree.value else []
        if isinstance(tree, ast.AugAssign):
            target, value = self._target(tree.target), self.expression(tree.value)
            return [node("update", target, value, s=self.operator_of(tree.op, target, value))]
        if isinstance(tree, ast.Return):
            return [node("return", node("none") if tree.value is None else self.expression(tree.value))]
        if isinstance(tree, ast.If):
            return [node("if", self.expression(tree.test), self._block(tree.body), self._block(tree.orelse))]
        if isinstance(tree, ast.For):
            if tree.orelse:
                raise Refused("else after a loop is not compiled")
            return [node("for", self._target(tree.target), self._iterable(tree.iter), self._block(tree.body))]
        if isinstance(tree, (ast.Break, ast.Continue)):
            return [node(type(tree).__name__.lower())]
        if isinstance(tree, ast.Expr):
            return self._evaluated(tree.value)
        if isinstance(tree, ast.Raise):
            return [node("leave")]
        if isinstance(tree, ast.Assert):
            check = node("if", self.expression(tree.test), node("block"), node("block", node("leave")))
            return [] if sys.flags.optimize else [check]
        if isinstance(tree, ast.Try):
            return self._try(tree)
        if isinstance(tree, (ast.Import, ast.ImportFrom)):
            self._import(tree)
        elif not isinstance(tree, (ast.Pass, ast.Global, ast.Nonlocal)):
            raise not_compiled(tree)
        return []

    def _evaluated(self, tree: ast.expr) -> list[Node]:
        if isinstance(tree, ast.Constant):
            return []
        if isinstance(tree, ast.Yield):
            return [node("yield", node("none") if tree.value is None else self.expression(tree.value))]
        if isinstance(tree, ast.YieldFrom):
            item = node("local", n=self.slot(" item"))
            return [node("for", item, self._iterable(tree.value), node("block", node("yield", item)))]
        return [node("eval", self.expression(tree))]

    def _iterable(self, tree: ast.expr) -> Node:
        if isinstance(tree, ast.Call) and isinstance(tree.func, ast.Name) and not tree.keywords:
            callee = self.resolve(tree.func)
            if isinstance(callee, Known) and library.name_of(callee.value) == "range":
                return self._range([self.expression(each) for each in tree.args])
        made = self.expression(tree)
        if self.program.unfolded(made)["op"] in ("dict", "str"):
            raise Refused("a loop is compiled only over a tuple or a list")
        return made

    def _range(self, args: list[Node]) -> Node:
        bounds = [int(each["s"]) for each in args if each["op"] == "int"]
        is_fixed = 1 <= len(bounds) == len(args) <= 3 and bounds[2:] != [0]
        if not is_fixed or range(*bounds)[_LONGEST_RANGE:]:
            raise Refused(f"range is compiled only with constant bounds, for up to {_LONGEST_RANGE} numbers")
        return self.value(Known(tuple(range(*bounds)), "range"))

    def _try(self, tree: ast.Try) -> list[Node]:
        """Whatever raises goes to the worker, so the handlers are only checked for effects."""
        body = self._statements(tree.body)
        for handler in tree.handlers:
            self._statements(handler.body)
        jumps = (ast.Return, ast.Break, ast.Continue, ast.Yield, ast.YieldFrom)
        if tree.finalbody and any(isinstance(each, jumps) for each in ast.walk(tree)):
            raise Refused("finally is not compiled with return, break, continue or yield")
        return body + self._statements(tree.orelse) + self._statements(tree.finalbody)

    def _import(self, tree: ast.Import | ast.ImportFrom) -> None:
        """Importing a module that is already loaded only gives it a name."""
        assert self.function is not None
        origin = tree.module if isinstance(tree, ast.ImportFrom) else None
        for alias in tree.names:
            name, module = alias.asname or alias.name, sys.modules.get(origin or alias.name)
            if module is None or (isinstance(tree, ast.ImportFrom) and tree.level) or "." in name:
                raise Refused(f"it imports {origin or alias.name}")
            is_rebound = name in self._stored or name in self.slots or name in self.fixed
            if tree not in self._top or is_rebound or name not in self.function.__code__.co_varnames:
                raise Refused(f"{name} is not simply imported, once, in the function")
            self.fixed[name] = self.reader.attribute(module, alias.name) if origin else module

    def _target(self, tree: ast.expr) -> Node:
        if isinstance(tree, (ast.Tuple, ast.List)):
            return node("unpack", *map(self._target, tree.elts))
        if not isinstance(tree, (ast.Name, ast.Attribute, ast.Subscript)):
            raise not_compiled(tree)
        self._require_local_root(tree)
        if isinstance(tree, ast.Attribute):
            return node("attr", self.expression(tree.value), s=mangled(tree.attr, self.class_name))
        made = self.expression(tree)
        if made["op"] == "slice":
            raise Refused("a store into a slice is not compiled")
        if made["op"] == "index" and not _is_fixed(made["args"][1]):
            raise Refused("it stores under a key or an index that is not a constant")
        return made

    def _require_local_root(self, target: ast.expr) -> None:
        assert self.function is not None
        root, code = target, self.function.__code__
        while isinstance(root, (ast.Attribute, ast.Subscript)):
            root = root.value
        if not isinstance(root, ast.Name):
            return
        name = mangled(root.id, self.class_name)
        if name in self.fixed or name not in (*code.co_varnames, *code.co_cellvars):
            raise Refused(f"it changes {ast.unparse(target.value if isinstance(target, ast.Subscript) else target)}")


class _Identity:
    def __init__(self, value: object) -> None:
        self._value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other._value is self._value

    def __hash__(self) -> int:
        return id(self._value)


def translated(context: Context, function: FunctionType, receiver: object, given: int | None) -> int:
    """Add the function to the program, and return its number."""
    if function in context.in_progress:
        raise Refused(f"{function.__name__} is recursive")
    code = function.__code__
    context.in_progress.append(function)
    try:
        found = definition_of(code)
        return Body(context, function, found.class_name).whole(found, receiver, given)
    except Refused as refused:
        refused.locate(code.co_filename, code.co_firstlineno)
        raise
    finally:
        context.in_progress.pop()


def _is_fixed(key: Node) -> bool:
    return key["op"] in ("int", "str") or key is UNSET


def _is_store(name: ast.Name) -> bool:
    return not isinstance(name.ctx, ast.Load)
