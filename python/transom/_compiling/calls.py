"""Translates calls: of Python's own functions, of methods, of the user's helpers, and of classes."""

from __future__ import annotations

import abc
import ast
import dataclasses
import inspect
import operator
from contextlib import suppress
from types import FunctionType, MethodDescriptorType, MethodType
from typing import Any

from transom._compiling import library
from transom._compiling.classes import record_of, row_class
from transom._compiling.expressions import Expressions
from transom._compiling.known import UNOPENED, Known, require_small
from transom._compiling.program import Node, Refused, node, walk
from transom._compiling.sources import mangled
from transom.row import Row, RowKind

# In place of a known self, for a function that has none or takes it as its first argument.
UNBOUND = object()

_EMPTY = {"int": 0, "float": 0.0, "str": "", "bool": False}


class Calls(Expressions):
    @abc.abstractmethod
    def helper(self, function: FunctionType, receiver: object) -> int:
        """The number of a function that takes a value for each parameter, and a tuple for *args."""

    def call(self, tree: ast.Call) -> Node:
        callee, leading = self._callee(tree.func)
        if not isinstance(callee, Known):
            return self._method(callee, leading, tree)
        name = library.name_of(callee.value)
        if name == "isinstance" and len(tree.args) == 2 and not tree.keywords:
            return node("builtin", self.expression(tree.args[0]), s=name, names=self._type_names(tree.args[1]))
        if callee.value is Row.of_kind and tree.args:
            kind = self.resolve(tree.args[0])
            if not isinstance(kind, Known) or kind.value is not RowKind.INSERT:
                raise Refused("only a Row of the kind INSERT is compiled")
            return self._row(*self._arguments(tree, skip=1))
        self._require_callable(callee)
        if name and name != "dict" and tree.keywords:
            raise Refused(f"{name} is not compiled with the keyword {tree.keywords[0].arg or '**'}")
        first = getattr(tree.args[0], "id", None) if tree.args and not leading else None
        if type(callee.value) is FunctionType and first in self.fixed and not name:  # As in Base.add(self, value).
            bound = Known(MethodType(callee.value, self.fixed[first]), callee.name)
            return self.apply(bound, *self._arguments(tree, skip=1))
        args, keywords = self._arguments(tree)
        return self.apply(callee, leading + args, keywords)

    def apply(self, callee: Known, args: list[Node], keywords: dict[str, Node]) -> Node:
        self._require_callable(callee)
        value, name = callee.value, library.name_of(callee.value)
        if name:
            return self._builtin(name, args, keywords)
        if value is object.__init__ and len(args) <= 1 and not keywords:
            return node("none")
        if value is Row:
            return self._row(args, keywords)
        if type(value) is Row:
            if keywords or len(args) != len(value) or value.get_row_kind() is not RowKind.INSERT or not args:
                raise Refused(f"{callee.name} needs a value for each of its fields")
            return node("new", *args, n=row_class(list(value), self.program))
        if type(value) is MethodDescriptorType:
            return self._checked("method", value.__name__, args, keywords)
        if type(value) is operator.itemgetter:
            return self._items(value, args, keywords)
        if isinstance(value, type):
            return self._construct(value, args, keywords)
        function, receiver = self.function_of(callee)
        bound = self._bind(function, args, keywords, skip=int(receiver is not UNBOUND))
        return node("call", *bound.values(), n=self.helper(function, receiver))

    def function_of(self, callee: Known) -> tuple[FunctionType, object]:
        """The user's function that a call runs, and its self."""
        value = callee.value
        if type(value) not in (FunctionType, MethodType) and self.is_users(type(value)):
            value = self.reader.attribute(value, "__call__")
            if "__call__" in getattr(callee.value, "__dict__", ()):
                raise Refused(f"{callee.name} has a __call__ of its own")
        function, receiver = (value.__func__, value.__self__) if type(value) is MethodType else (value, UNBOUND)
        if type(function) is not FunctionType or function.__code__.co_filename not in self.reader.changes.code.loaded:
            raise Refused(f"it calls {callee.name}")
        return function, receiver

    def is_users(self, cls: type) -> bool:
        return self.reader.changes.code.defines(cls)

    def default(self, value: object, name: str) -> Node:
        """A default is shared by all calls, so only one that cannot change is a constant."""
        try:
            hash(value if type(value) is tuple or type(value) in (list, dict) else None)
        except TypeError:
            raise Refused(f"the default of {name} can be changed") from None
        require_small(value, f"the default of {name}")
        return self.value(Known(value, f"the default of {name}"))

    def _require_callable(self, callee: Known) -> None:
        value, name = callee.value, library.name_of(callee.value)
        if value is UNOPENED:
            raise Refused(f"it calls {callee.name}, which open sets")
        if name in library.BUILTINS or value is Row or value is object.__init__:
            return
        if type(value) in (Row, operator.itemgetter):
            return
        if type(value) is MethodDescriptorType and value.__objclass__ is (dict if value.__name__ == "get" else str):
            return
        if not isinstance(value, type):
            self.function_of(callee)
        elif not self.is_users(value):
            raise Refused(f"it calls {callee.name}")

    def _callee(self, tree: ast.expr) -> tuple[Known | str, list[Node]]:
        """What is called, or the name of a method, and the arguments that come before the written ones."""
        if not isinstance(tree, ast.Attribute):
            found = self.resolve(tree)
            if isinstance(found, Known):
                return found, []
            if found["op"] == "new" and self._is_row_of_names(found):
                return Known(Row(*(each["s"] for each in found["args"])), "the Row"), []
            raise Refused(f"it calls {ast.unparse(tree)}, which is not a fixed function")
        if isinstance(tree.value, ast.Call) and isinstance(tree.value.func, ast.Name) and not tree.value.args:
            maker = self.resolve(tree.value.func)
            if isinstance(maker, Known) and maker.value is super:
                return self._inherited(mangled(tree.attr, self.class_name))
        holder = self.resolve(tree.value)
        is_data = not isinstance(holder, Known) or holder.value is UNOPENED
        if is_data or (isinstance(holder, Known) and type(holder.value) in (str, dict, list, tuple, set, Row)):
            if tree.attr not in library.METHODS or tree.attr in self.program.members:
                raise Refused(f"the method {tree.attr} is not compiled")
            return tree.attr, [self.value(holder)]
        found = self.member(holder, tree)
        if not isinstance(found, Known):
            raise Refused(f"it calls {ast.unparse(tree)}, which is not a fixed function")
        return found, []

    def _is_row_of_names(self, made: Node) -> bool:
        entry = self.program.classes[made["n"]]
        kinds = {each["op"] for each in made.get("args", ())}
        return entry["kind"] == "row" and not entry["fields"] and kinds == {"str"}

    def _inherited(self, name: str) -> tuple[Known, list[Node]]:
        assert self.function is not None
        code = self.function.__code__
        if "__class__" not in code.co_freevars or not code.co_argcount:
            raise Refused("it calls super outside a method")
        cls, first = self.reader.variable(self.function, "__class__"), code.co_varnames[0]
        if first in self.fixed:
            return Known(self.reader.attribute(self.fixed[first], name, after=cls), f"super().{name}"), []
        # Self is a record. With one base each, the next class is the same for every record that gets here.
        if name != "__init__" or any(len(each.__bases__) > 1 for each in [cls, *_descendants(cls)]):
            raise Refused("super is not compiled here")
        found = self.reader.attribute(cls, name, after=cls)
        return Known(found, f"super().{name}"), [node("local", n=self.slot(first))]

    def _arguments(self, tree: ast.Call, skip: int = 0) -> tuple[list[Node], dict[str, Node]]:
        args, keywords = [self.expression(each) for each in tree.args[skip:]], {}
        for keyword in tree.keywords:
            if keyword.arg is None:
                raise Refused("unpacking with ** is not compiled")
            keywords[keyword.arg] = self.expression(keyword.value)
        return args, keywords

    def _method(self, name: str, receiver: list[Node], tree: ast.Call) -> Node:
        args, keywords = self._arguments(tree)
        return self._checked("method", name, receiver + args, keywords)

    def _checked(self, op: str, name: str, args: list[Node], keywords: dict[str, Node]) -> Node:
        limits = (library.METHODS if op == "method" else library.BUILTINS).get(name)
        if limits is None:
            raise Refused(f"{name} is not compiled")
        if keywords:
            raise Refused(f"{name} is not compiled with the keyword {next(iter(keywords))}")
        count = len(args) - (op == "method")
        if not limits[0] <= count <= limits[1]:
            raise Refused(f"{name} is not compiled with {count} argument(s)")
        return node(op, *args, s=name)

    def _builtin(self, name: str, args: list[Node], keywords: dict[str, Node]) -> Node:
        if name == "dict" and not args:
            return node("dict", *(part for key, value in keywords.items() for part in (node("str", s=key), value)))
        if not args and not keywords and name in library.TYPES:
            return self.value(Known(_EMPTY[name], name)) if name in _EMPTY else self.sequence(name, [])
        if name == "float" and not keywords and [each["op"] for each in args] == ["str"]:
            with suppress(ValueError):
                return self.value(Known(float(args[0]["s"]), name))
        return self._checked("builtin", name, args, keywords)

    def _type_names(self, tree: ast.expr) -> list[str]:
        if isinstance(tree, ast.Tuple) and tree.elts:
            return [name for each in tree.elts for name in self._type_names(each)]
        found = self.resolve(tree)
        value = found.value if isinstance(found, Known) else None
        names = [library.name_of(each) for each in (value if type(value) is tuple else [value])]
        if not names or not set(names).issubset(library.TYPES):
            raise Refused(f"isinstance is compiled only for {', '.join(library.TYPES)}")
        return names

    def _items(self, getter: Any, args: list[Node], keywords: dict[str, Node]) -> Node:
        keys = getter.__reduce__()[1]
        if keywords or len(args) != 1 or (len(keys) > 1 and args[0]["op"] != "local"):
            raise Refused("this use of itemgetter is not compiled")
        items = [node("index", args[0], self.default(key, "itemgetter")) for key in keys]
        return items[0] if len(items) == 1 else node("tuple", *items)

    def _row(self, args: list[Node], keywords: dict[str, Node]) -> Node:
        if args and keywords:
            raise Refused("a Row takes positional or named fields, not both")
        return node("new", *args, *keywords.values(), n=row_class(list(keywords), self.program))

    def _construct(self, cls: Any, args: list[Node], keywords: dict[str, Node]) -> Node:
        record = record_of(cls, self.program)
        for name in ("__new__", "__init__", "__setattr__", "__post_init__"):
            self.reader.changes.require_attribute(cls, name)
        if record.kind == "object":
            function, _ = self.function_of(Known(cls.__init__, f"{cls.__name__}.__init__"))
            values = list(self._bind(function, args, keywords, skip=1).values())
            return self._initialised(node("blank", n=record.number), function, values, passes_values=True)
        factories = {}
        if record.kind == "dataclass":
            factories = {field.name: field.default_factory for field in dataclasses.fields(cls)}
        maker = cls.__init__ if record.kind == "dataclass" else cls.__new__
        bound = self._bind(maker, args, keywords, skip=1, factories=factories, order=record.fields)
        if not hasattr(cls, "__post_init__") or record.kind != "dataclass":
            return node("new", *bound.values(), n=record.number)
        function, _ = self.function_of(Known(cls.__post_init__, f"{cls.__name__}.__post_init__"))
        if "__post_init__" not in maker.__code__.co_names or len(parameters_of(function)) != 1:
            raise Refused(f"{cls.__name__}.__post_init__ is not compiled")
        made = node("new", *(node("local", n=place) for place in range(len(bound))), n=record.number)
        return self._initialised(made, function, list(bound.values()), passes_values=False)

    def _initialised(self, made: Node, init: FunctionType, values: list[Node], *, passes_values: bool) -> Node:
        """A call of a function of `values` that makes an object, gives it to `init` and returns it."""
        *params, instance = (node("local", n=place) for place in range(len(values) + 1))
        call = node("call", instance, *(params if passes_values else ()), n=self.helper(init, UNBOUND))
        is_none = node("compare", call, node("none"), names=["is"])
        check = node("if", is_none, node("block", node("return", instance)), node("block"))
        body = [node("assign", made, instance), check, node("leave")]
        return node("call", *values, n=self.program.function(len(values), len(values) + 1, body))

    def _bind(
        self,
        function: FunctionType,
        args: list[Node],
        keywords: dict[str, Node],
        *,
        skip: int,
        factories: dict[str, Any] | None = None,
        order: list[str] | None = None,
    ) -> dict[str, Node]:
        """A value for each parameter after the first `skip`, in their order or in `order`."""
        parameters = parameters_of(function)
        try:
            given = inspect.Signature(parameters).bind(*[node("none")] * skip, *args, **keywords).arguments
        except TypeError as error:
            raise Refused(f"{function.__qualname__} cannot take these arguments: {error}") from None
        bound = {}
        for each in parameters[skip:]:
            factory = (factories or {}).get(each.name, dataclasses.MISSING)
            if each.kind is each.VAR_POSITIONAL:
                bound[each.name] = node("tuple", *given.get(each.name, ()))
            elif each.name in given:
                bound[each.name] = given[each.name]
            elif factory is not dataclasses.MISSING:
                bound[each.name] = self.apply(Known(factory, getattr(factory, "__name__", each.name)), [], {})
            else:
                bound[each.name] = self.default(each.default, each.name)
        bound = {name: bound[name] for name in order or bound}
        is_reordered = [name for name in bound if name in keywords] != list(keywords) or order is not None
        if is_reordered and keywords and any(map(self._changes_arguments, bound.values())):
            raise Refused("a keyword argument changes a value that another may read")
        return bound

    def _changes_arguments(self, value: Node) -> bool:
        """A call with nothing but literals can only change what it makes itself."""
        is_closed = all(each["op"] != "local" for each in walk(value))
        return not is_closed and self.program.stores(value)


def parameters_of(function: FunctionType) -> list[inspect.Parameter]:
    """As the code has them, whatever a wrapper claims."""
    bare = FunctionType(function.__code__, {}, None, function.__defaults__, function.__closure__)
    bare.__kwdefaults__ = function.__kwdefaults__
    parameters = list(inspect.signature(bare).parameters.values())
    if any(each.kind is each.VAR_KEYWORD for each in parameters):
        raise Refused(f"{function.__name__} takes **{parameters[-1].name}")
    return parameters


def _descendants(cls: type) -> list[type]:
    children: list[type] = type.__subclasses__(cls)
    return [each for child in children for each in (child, *_descendants(child))]
