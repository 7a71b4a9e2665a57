"""Reads the bodies of functions, without regard to the order in which their branches run."""

from __future__ import annotations

import ast
import functools
import importlib.util
import sys
import types

from transom._effects.expressions import CONTAINERS, Expressions, mangled
from transom._effects.sources import Definition, Outline, Sources
from transom._effects.values import IMMUTABLE, Arguments, Frame, Inner, Vague, Value, one, union

_outline = functools.lru_cache(maxsize=256)(Outline)
_UNREAD = (ast.ClassDef, ast.AsyncFunctionDef, ast.AsyncFor, ast.AsyncWith)


class Statements(Expressions):
    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        # The frames that this reading has been through.
        self.read: set[Frame] = set()
        self._raised = Vague()

    def run(self, function: Inner | types.FunctionType, node: Definition, arguments: Arguments) -> Value:
        if not _fits(node.args, arguments):
            return IMMUTABLE
        place = self.site[0] if isinstance(self.site, tuple) else self.site
        key = (function, node, place, self.setting_up)
        if key not in self.frames:
            parent = function.frame if isinstance(function, Inner) else None
            code = function.frame.function if isinstance(function, Inner) else function
            self.frames[key] = Frame(code, _outline(node), parent)
            self.frames[key].lasting = self.setting_up
        frame = self.frames[key]
        before = self.site, self.findings.file, self.findings.line
        self._pass_arguments(frame, node, arguments, self._default_values(function, node))
        if frame not in self.read:
            self.read.add(frame)
            self._read_body(node, frame)
        self.site, self.findings.file, self.findings.line = before
        return self.generator(frame) if _outline(node).yields else frozenset(frame.results)

    def _default_values(self, function: Inner | types.FunctionType, node: Definition) -> dict[str, Value]:
        names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
        if isinstance(function, Inner):
            optional = names[len(names) - len(node.args.defaults) :] + [each.arg for each in node.args.kwonlyargs]
            return dict.fromkeys(optional, frozenset(function.holds))
        self.origins.note_defaults(function.__globals__, node.args)
        defaults = dict(zip(reversed(names), reversed(function.__defaults__ or ()))) | (function.__kwdefaults__ or {})
        return {name: self.live([each]) for name, each in defaults.items()}

    def _pass_arguments(self, frame: Frame, node: Definition, arguments: Arguments, defaults: dict[str, Value]) -> None:
        names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
        given, loose = dict(zip(names, arguments.positional)) | arguments.named, arguments.loose or IMMUTABLE
        values = {
            name: given.pop(name) if name in given else loose | defaults.get(name, IMMUTABLE)
            for name in names + [each.arg for each in node.args.kwonlyargs]
        }
        for rest, extra in ((node.args.vararg, arguments.positional[len(names) :]), (node.args.kwarg, given.values())):
            if rest is not None:
                self.site = (rest, frame)
                values[rest.arg] = self.made(union(extra) | loose)
        for name, value in values.items():
            self.add(frame.variables.setdefault((name, 0), set()), value)
        self.add(frame.receiver, arguments.first())

    def _read_body(self, node: Definition, frame: Frame) -> None:
        if isinstance(node, ast.Lambda):
            self.add(frame.results, self.evaluate(node.body, frame))
            return
        outline, frame.versions = _outline(node), {}
        for position, statement in enumerate(node.body, 1):
            if isinstance(statement, ast.Assign) and all(isinstance(each, ast.Name) for each in statement.targets):
                # Outside every branch and loop, an assignment replaces all that the name may have been.
                value = self.evaluate(statement.value, frame)
                self.at(statement, frame)
                for name in map(ast.unparse, statement.targets):
                    if name in outline.locals - outline.captured:
                        frame.versions[name] = position
                    self._set(name, value, frame)
            else:
                self._execute(statement, frame)

    def _execute(self, node: ast.stmt, frame: Frame) -> None:
        self.at(node, frame)
        if isinstance(node, (ast.Assign, ast.AnnAssign)):
            value = self.evaluate_all([node.value], frame)
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                self.assign(target, value, frame)
        elif isinstance(node, ast.AugAssign):
            self._update(node, frame)
        elif isinstance(node, ast.Delete):
            for target in node.targets:
                self.assign(target, IMMUTABLE, frame)
        elif isinstance(node, ast.Return):
            self.add(frame.results, self.evaluate_all([node.value], frame))
        elif isinstance(node, ast.Raise):
            self.add(self._raised.holds, self.evaluate_all([node.exc, node.cause], frame))
        elif isinstance(node, ast.FunctionDef):
            function = self.define(node, frame)
            for decorator in reversed(node.decorator_list):
                function = self.call(self.evaluate(decorator, frame), Arguments([function]))
            self._declare(node.name, function, frame)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            self._import(node, frame)
        elif isinstance(node, _UNREAD):
            self.doubt("it defines a class or a coroutine")
        elif isinstance(node, ast.For):
            self.assign(node.target, self.members(self.evaluate(node.iter, frame)), frame)
            for statement in (*node.body, *node.orelse):
                self._execute(statement, frame)
        else:
            self._execute_parts(node, frame, IMMUTABLE)

    def _execute_parts(self, node: ast.AST, frame: Frame, subject: Value) -> None:
        """Any other statement. `subject` is what the patterns of a match may capture."""
        if isinstance(node, ast.withitem):
            self._enter(node, frame)
            return
        for name in (getattr(node, "name", None), getattr(node, "rest", None)):
            if name is not None:
                self._declare(name, one(self._raised) if isinstance(node, ast.ExceptHandler) else subject, frame)
        for part in ast.iter_child_nodes(node):
            if isinstance(part, ast.stmt):
                self._execute(part, frame)
            elif not isinstance(part, ast.expr):
                self._execute_parts(part, frame, subject)
            elif part is getattr(node, "subject", None):
                subject = self.reach(self.evaluate(part, frame))
                subject |= self.made(subject)
            else:
                self.evaluate(part, frame)

    def _enter(self, item: ast.withitem, frame: Frame) -> None:
        manager = self.evaluate(item.context_expr, frame)
        entered = self.call_method(manager, "__enter__", Arguments())
        self.call_method(manager, "__exit__", Arguments([IMMUTABLE] * 3))
        if item.optional_vars is not None:
            self.assign(item.optional_vars, entered, frame)

    def _update(self, node: ast.AugAssign, frame: Frame) -> None:
        old, operand = self.evaluate(node.target, frame), self.evaluate(node.value, frame)
        self.at(node, frame)
        result = self.operate(node.op, old | operand)
        numbers = IMMUTABLE if isinstance(node.value, CONTAINERS) else one(self.operand)
        in_place = self.mutable(old) - numbers
        self.store(in_place, self.members(result), f"it changes {ast.unparse(node.target)}")
        self.assign(node.target, old | result, frame)

    def assign(self, target: ast.expr, value: Value, frame: Frame) -> None:
        self.at(target, frame)
        if isinstance(target, ast.Name):
            self._set(target.id, value, frame)
        elif isinstance(target, (ast.Tuple, ast.List)):
            items = self.members(value)
            for each in target.elts:
                self.assign(each, items, frame)
        elif isinstance(target, ast.Starred):
            self.assign(target.value, self.made(value), frame)
        elif isinstance(target, (ast.Attribute, ast.Subscript)):
            container, attribute = self.evaluate(target.value, frame), ""
            if isinstance(target, ast.Attribute):
                attribute = mangled(target.attr, frame)
            elif isinstance(target.slice, ast.Slice):
                value = self.members(value) | self.evaluate(target.slice, frame)
            else:
                value |= self.as_operands(self.evaluate(target.slice, frame))  # A key can be hashed.
            self.at(target, frame)
            self.store(container, value, f"it changes {ast.unparse(target)}", attribute)

    def _set(self, name: str, value: Value, frame: Frame) -> None:
        outline = frame.outline
        is_outer = outline is not None and (name in outline.globals or name in outline.nonlocals)
        holder = frame.holder(name) if is_outer else frame
        if holder is None or (holder.lasting and not self.setting_up):
            self.change_state(value, f"it changes {name}")
        else:
            self.add(holder.variable(name), value)

    def _declare(self, name: str, value: Value, frame: Frame) -> None:
        """Bind a name that is not written as a variable, and so is not in the outline."""
        if (
            frame.holder(name) is not frame
            and frame.outline
            and name not in frame.outline.globals | frame.outline.nonlocals
        ):
            frame.variables[name, 0], self.grew = set(), True
        self._set(name, value, frame)

    def _import(self, node: ast.Import | ast.ImportFrom, frame: Frame) -> None:
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                package = frame.function.__globals__.get("__package__")
                origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                self._declare(alias.asname or alias.name, self.attribute(self._module(origin), alias.name), frame)
            else:
                module, top = self._module(alias.name), alias.name.partition(".")[0]
                self._declare(alias.asname or top, module if alias.asname else self._module(top), frame)

    def _module(self, name: str) -> Value:
        if name in sys.modules:
            return self.live([sys.modules[name]])
        return self.doubt(f"{name} is not loaded") if self.sources.would_import(name) else self.named(name)


def _fits(parameters: ast.arguments, arguments: Arguments) -> bool:
    """False if the call would fail, as it does for most methods that only have the right name."""
    count = len(parameters.posonlyargs) + len(parameters.args)
    if len(arguments.positional) > count and parameters.vararg is None:
        return False
    given = len(arguments.positional) + len(arguments.named)
    return arguments.loose is not None or given >= count - len(parameters.defaults)
