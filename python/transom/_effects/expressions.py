"""Reads expressions."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable

from transom._effects.calls import Calls, closure_of
from transom._effects.sources import Definition, Sources
from transom._effects.values import IMMUTABLE, Arguments, Frame, Inner, Thing, Value, one, union

_JOINING = (ast.Add, ast.Mult, ast.BitOr, ast.BitAnd, ast.BitXor, ast.Sub)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_DISPLAYS = (ast.Tuple, ast.List, ast.Set, ast.Dict)
CONTAINERS = (*_DISPLAYS, *_COMPREHENSIONS)


class Expressions(Calls):
    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self.frames: dict[object, Frame] = {}
        # For each generator, what it may yield more than once.
        self.generators: dict[Thing, set[Thing]] = {}

    def assign(self, target: ast.expr, value: Value, frame: Frame) -> None:
        raise NotImplementedError

    def at(self, node: ast.expr | ast.stmt, frame: Frame) -> None:
        self.site = (node, frame)
        self.findings.file, self.findings.line = frame.function.__code__.co_filename, node.lineno

    def evaluate_all(self, nodes: Iterable[ast.AST | None], frame: Frame) -> Value:
        return union([self.evaluate(node, frame) for node in nodes if isinstance(node, ast.expr)])

    def evaluate(self, node: ast.expr, frame: Frame) -> Value:
        if isinstance(node, ast.Constant):
            return IMMUTABLE
        if isinstance(node, ast.Name):
            self.at(node, frame)
            return self._load(node.id, frame)
        if isinstance(node, ast.Call):
            return self._evaluate_call(node, frame)
        if isinstance(node, _COMPREHENSIONS):
            return self._comprehension(node, frame)
        if isinstance(node, ast.Lambda):
            return self.define(node, frame)
        if isinstance(node, ast.Subscript):
            return self._subscript(node, frame)
        if isinstance(node, ast.Dict):
            return self._dict(node, frame)
        if isinstance(node, ast.IfExp):
            self.evaluate(node.test, frame)
            return self.evaluate_all((node.body, node.orelse), frame)
        if isinstance(node, ast.NamedExpr):
            value = self.evaluate(node.value, frame)
            while frame.outline is None and frame.parent is not None:
                frame = frame.parent
            self.assign(node.target, value, frame)
            return value
        operands = self.evaluate_all(ast.iter_child_nodes(node), frame)
        self.at(node, frame)
        return self._combine(node, operands, frame)

    def _combine(self, node: ast.expr, operands: Value, frame: Frame) -> Value:
        if isinstance(node, ast.Attribute):
            return self.attribute(operands, mangled(node.attr, frame))
        if isinstance(node, (ast.Tuple, ast.List, ast.Set)):
            return IMMUTABLE if isinstance(node, ast.Tuple) and not operands else self.made(operands)
        if isinstance(node, ast.Starred):
            return self.meet(self.members(operands))
        if isinstance(node, ast.BoolOp):
            return operands
        if isinstance(node, (ast.BinOp, ast.UnaryOp)):
            is_own = any(thing.kind is not None and self.sources.has_class(thing.kind) for thing in operands)
            return self.operate(node.op, operands) if is_own or isinstance(node.op, _JOINING) else IMMUTABLE
        if isinstance(node, (ast.Yield, ast.YieldFrom)):
            self._yield(node, operands, frame)
        elif isinstance(node, ast.Compare) and any(isinstance(each, (ast.In, ast.NotIn)) for each in node.ops):
            self.members(operands)
        elif isinstance(node, ast.Await):
            self.doubt("it awaits")
        return IMMUTABLE

    def operate(self, op: ast.AST, operands: Value) -> Value:
        result = self.arithmetic(operands)
        if isinstance(op, ast.BitOr) and self.argument in operands:  # Merged dicts share their values.
            return result | self.made(one(self.argument))
        return result

    def _load(self, name: str, frame: Frame) -> Value:
        holder = frame.holder(name)
        if holder is not None:
            return self.meet(frozenset(holder.variable(name)))
        function = frame.function
        self.origins.note_global(function.__globals__, name)
        for names in (closure_of(function), function.__globals__, vars(builtins)):
            if name in names:
                return self.meet(self.live([names[name]]))
        return self.doubt(f"{name} is not defined yet")

    def _subscript(self, node: ast.Subscript, frame: Frame) -> Value:
        container = self.evaluate(node.value, frame)
        self.evaluate(node.slice, frame)
        self.at(node, frame)
        self.look_up(container)
        inside = self.meet(self.members(container))
        if not isinstance(node.slice, ast.Slice) or not container:
            return inside
        # The slice of an array is a view of it.
        views = {thing for thing in container if thing.kind is not None and thing.kind.__module__ == "numpy"}
        return self.made(inside) | views | (container & {self.argument})

    def _dict(self, node: ast.Dict, frame: Frame) -> Value:
        held = self.evaluate_all(node.keys, frame)
        for key, each in zip(node.keys, node.values):
            value = self.evaluate(each, frame)
            held |= self.members(value) if key is None else value
        self.at(node, frame)
        return self.made(held)

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp, outer: Frame) -> Value:
        frame = self.frames.setdefault((node, outer), Frame(outer.function, None, outer))
        for position, loop in enumerate(node.generators):
            items = self.members(self.evaluate(loop.iter, frame if position else outer))
            for each in ast.walk(loop.target):
                if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store):
                    frame.variable(each.id)
            self.assign(loop.target, items, frame)
            self.evaluate_all(loop.ifs, frame)
        held = self.evaluate_all((node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,), frame)
        self.at(node, outer)
        result = self.made(held)
        if isinstance(node, ast.GeneratorExp):
            self._note_repeats(result, node.elt, held, frame)
        return result

    def generator(self, frame: Frame) -> Value:
        site, self.site = self.site, frame
        result = self.made()
        self.site = site
        return result

    def _yield(self, node: ast.Yield | ast.YieldFrom, value: Value, frame: Frame) -> None:
        generator, is_many = self.generator(frame), isinstance(node, ast.YieldFrom)
        items = self.members(value) if is_many else value
        for thing in generator:
            self.add(thing.holds, items)
        repeats = is_many or frame.outline is None or frame.outline.has_loop or frame.outline.yields > 1
        self._note_repeats(generator, node.value, items if repeats else IMMUTABLE, frame)

    def _note_repeats(self, generator: Value, node: ast.expr | None, items: Value, frame: Frame) -> None:
        """What the yielded expression builds itself is new each time."""
        builders = [] if node is None else [each for each in ast.walk(node) if isinstance(each, (*_DISPLAYS, ast.Call))]
        repeated = self.reach(items) - self.things_made_at({(each, frame) for each in builders})
        for thing in generator:
            self.add(self.generators.setdefault(thing, set()), self.mutable(repeated))

    def define(self, node: Definition, frame: Frame) -> Value:
        function = self.intern((node, frame), lambda: Inner(node, frame))
        self.add(function.holds, self.evaluate_all((*node.args.defaults, *node.args.kw_defaults), frame))
        return one(function)

    def _evaluate_call(self, node: ast.Call, frame: Frame) -> Value:
        callee = node.func
        if isinstance(callee, ast.Attribute):
            name = mangled(callee.attr, frame)
            after = closure_of(frame.function).get("__class__")
            if _calls(callee.value, "super") and after is not None and frame.parent is None:
                return self.call_inherited(frozenset(frame.receiver), after, name, self._arguments(node, frame))
            return self.call_method(self.evaluate(callee.value, frame), name, self._arguments(node, frame))
        function, arguments = self.evaluate(callee, frame), self._arguments(node, frame)
        if _calls(node, "getattr") and function == self.live([getattr]) and len(node.args) > 1:
            wanted = _text(node.args[1])
            if wanted is not None:
                return self.attribute(arguments.first(), wanted) | arguments.rest().all()
        return self.call(function, arguments) if function else self.vague(arguments.all())

    def _arguments(self, node: ast.Call, frame: Frame) -> Arguments:
        arguments = Arguments(mode=_mode(node))
        for each in node.args:
            value = self.evaluate(each, frame)
            if isinstance(each, ast.Starred) or arguments.loose is not None:
                arguments.loose = value | (arguments.loose or IMMUTABLE)
            else:
                arguments.positional.append(value)
        for keyword in node.keywords:
            value = self.evaluate(keyword.value, frame)
            if keyword.arg is None:
                arguments.loose = self.members(value) | (arguments.loose or IMMUTABLE)
            else:
                arguments.named[keyword.arg] = value
        self.at(node, frame)
        return arguments


def mangled(name: str, frame: Frame) -> str:
    """A private name, as the class that uses it stores it."""
    if not name.startswith("__") or name.endswith("__"):
        return name
    return next((each for each in frame.function.__code__.co_names if each.endswith(name)), name)


def _calls(node: ast.expr, name: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == name


def _text(node: ast.expr) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _mode(node: ast.Call) -> str | None:
    """The mode of open(file, mode) or of path.open(mode)."""
    given = [each.value for each in node.keywords if each.arg in ("mode", None)] or node.args[1:2]
    if not given and isinstance(node.func, ast.Attribute):
        given = node.args[:1]
    if any(isinstance(each, ast.Starred) for each in node.args):
        return None
    return _text(given[0]) if given else "r"
