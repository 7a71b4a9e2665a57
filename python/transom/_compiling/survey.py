"""What one file's code may do to names: where it rebinds them, calls them, and changes or passes on their values."""

from __future__ import annotations

import ast
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from transom._compiling.program import words
from transom._compiling.sources import FUNCTIONS, Function, Source, mangled

# Stands for a name that is worked out when the code runs.
ANY = "*"
# How a name is reached: as a variable, or as an attribute of self, of something imported, or of anything else.
VARIABLE, CELL, SELF, IMPORTED, OTHER = "variable", "cell", "self", "imported", "other"
UNTOUCHED = 1000

_READING_METHODS = words(
    "copy count difference index intersection isdisjoint issubset issuperset items keys union values"
)
_READING_CALLS = words(
    "all any bool dict dumps enumerate frozenset isinstance join len list max min print repr reversed set sorted "
    "str sum tuple zip"
)
_READING_MEMBERS = ("dumps", "join")
_SETTERS = frozenset(("setattr", "delattr", "__setattr__", "__delattr__"))
_UNBOUNDED = frozenset(
    ("exec", "eval", "importlib.reload", "__globals__", "f_globals", "__builtins__", "cell_contents")
)
_REDEFINING = frozenset(("__class__", "__bases__", "__code__", "__defaults__", "__kwdefaults__"))
_MODULE_FINDERS = frozenset(("modules", "import_module", "__import__", "getmodule"))


class Site(NamedTuple):
    """A body of code. At the top of a file it has no function."""

    file: str
    class_name: str = ""
    function: str = ""
    # Whether it may run at any time, whoever calls it: a nested function, a generator, a decorated function.
    is_loose: bool = False


class Use(NamedTuple):
    site: Site
    line: int
    through: str
    is_call: bool = False
    # How many subscripts lead from the value to the part of it that may be changed or passed on.
    depth: int = 0


class Survey:
    def __init__(self, source: Source) -> None:
        self.stores: dict[str, list[Use]] = defaultdict(list)
        self.loads: dict[str, list[Use]] = defaultdict(list)
        # The level and the dotted name of what it may import.
        self.imports: set[tuple[int, str]] = set()
        # The names that imports bind, each with the name that it has where it comes from.
        self.imported: dict[str, str] = {}
        # The other names that each is imported as.
        self.aliases: dict[str, list[str]] = defaultdict(list)
        # The names and dotted names whose values are handed on whole.
        self.passed: set[str] = set()
        self.finds_modules = False
        self._source = source
        self._functions: set[str] = set()
        self._parents: dict[ast.AST, ast.AST] = {}
        for parent, children in source.children.items():
            for child in children:
                self._parents[child] = parent
            if isinstance(parent, (ast.Import, ast.ImportFrom)):
                self._note_import(parent)
            elif isinstance(parent, ast.FunctionDef):
                self._functions.add(parent.name)
        for statement in source.tree.body:
            self._visit(statement, _Scope(Site(source.path)))
        self._parents.clear()

    def _note_import(self, statement: ast.Import | ast.ImportFrom) -> None:
        origin = getattr(statement, "module", None)
        for alias in statement.names:
            self.imports.add((getattr(statement, "level", 0), f"{origin}.{alias.name}" if origin else alias.name))
            self.imported[alias.asname or alias.name.partition(".")[0]] = alias.name
            if alias.asname:
                self.aliases[alias.name].append(alias.asname)

    def _visit(self, tree: ast.AST, scope: _Scope) -> None:
        if isinstance(tree, ast.Name):
            self._name(tree, scope)
            return
        if isinstance(tree, FUNCTIONS):
            self._function(tree, scope)
            return
        if isinstance(tree, ast.Attribute):
            self._attribute(tree, scope)
        elif isinstance(tree, (ast.Global, ast.Nonlocal)):
            for name in tree.names:
                if name in scope.bound:
                    self._store(name, tree, scope, VARIABLE if isinstance(tree, ast.Global) else CELL)
        elif isinstance(tree, ast.ClassDef):
            scope = scope.inside_class(tree.name)
        for child in self._source.children.get(tree, ()):
            self._visit(child, scope)

    def _function(self, tree: Function, around: _Scope) -> None:
        for outside in [tree.args, *getattr(tree, "decorator_list", ())]:
            self._visit(outside, around)
        scope = around.inside_function(
            tree, self._source.inside(tree), is_method=isinstance(self._parents[tree], ast.ClassDef)
        )
        for name in scope.unsettled:
            self._store(name, tree, scope, CELL)
        for statement in [tree.body] if isinstance(tree, ast.Lambda) else tree.body:
            self._visit(statement, scope)

    def _name(self, tree: ast.Name, scope: _Scope) -> None:
        if tree.id in scope.private or not self._is_read(tree):
            return
        self._load(tree.id, tree, scope, VARIABLE)
        self._reflection(self.imported.get(tree.id, tree.id), tree, scope)

    def _attribute(self, tree: ast.Attribute, scope: _Scope) -> None:
        through = self._through(tree.value, scope)
        if not isinstance(tree.ctx, ast.Load):
            self._store(ANY if tree.attr in _REDEFINING | {"__dict__"} else tree.attr, tree, scope, through)
        if self._is_read(tree):
            self._load(tree.attr, tree, scope, through)
        if tree.attr == "__dict__":
            self._namespace(tree, scope, through)
        elif tree.attr.startswith("_") or through == IMPORTED or tree.attr in ("f_globals", "cell_contents"):
            self._reflection("importlib.reload" if tree.attr == "reload" else tree.attr, tree, scope)

    def _reflection(self, name: str, tree: ast.expr, scope: _Scope) -> None:
        """Note the ways to reach a name without writing it."""
        parent = self._parents[tree]
        call = parent if isinstance(parent, ast.Call) and parent.func is tree else None
        if name in _MODULE_FINDERS:
            self.finds_modules = True
        elif name in _UNBOUNDED or (call is None and name in (*_SETTERS, "globals")):
            for through in (VARIABLE, CELL, OTHER):
                self._store(ANY, tree, scope if call else scope.loosened(), through)
        elif call is None:
            return
        elif name == "globals" or (name in ("vars", "locals") and not call.args and not scope.site.function):
            self._namespace(call, scope, VARIABLE)
        elif name == "vars" and call.args:
            self._namespace(call, scope, self._through(call.args[0], scope))
        elif name in _SETTERS or name == "getattr":
            args = list(call.args)
            if isinstance(tree, ast.Attribute) and name.startswith("_") and len(args) == (name == "__setattr__") + 1:
                args.insert(0, tree.value)
            named = args[1].value if len(args) > 1 and isinstance(args[1], ast.Constant) else ANY
            note = self._load if name == "getattr" else self._store
            note(str(named), call, scope, self._through(args[0], scope) if args else OTHER)

    def _namespace(self, tree: ast.expr, scope: _Scope, through: str) -> None:
        """`tree` gives the dict that holds an object's attributes or a module's globals."""
        depth = self._depth(tree)
        if depth == 0:
            is_changed_here = isinstance(self._parents[tree], (ast.Subscript, ast.Attribute))
            self._store(ANY, tree, scope if is_changed_here else scope.loosened(), through)
        self.loads[ANY].append(Use(scope.site, tree.lineno, through, depth=max(depth - 1, 0)))

    def _store(self, name: str, tree: ast.stmt | ast.expr, scope: _Scope, through: str) -> None:
        self.stores[mangled(name, scope.class_name)].append(Use(scope.site, tree.lineno, through))

    def _load(self, name: str, tree: ast.expr, scope: _Scope, through: str) -> None:
        parent = self._parents[tree]
        is_call = isinstance(parent, ast.Call) and parent.func is tree
        use = Use(scope.site, tree.lineno, through, is_call, self._depth(tree))
        self.loads[mangled(name, scope.class_name)].append(use)
        if through in (VARIABLE, IMPORTED) and not is_call and not isinstance(parent, ast.Attribute):
            self.passed.add(_dotted(tree))

    def _is_read(self, tree: ast.Name | ast.Attribute) -> bool:
        return isinstance(tree.ctx, ast.Load) or isinstance(self._parents[tree], ast.AugAssign)

    def _through(self, receiver: ast.expr, scope: _Scope) -> str:
        if isinstance(receiver, ast.Name) and receiver.id == scope.self_name:
            return SELF
        if isinstance(receiver, ast.Call) and _dotted(receiver.func) == "super" and scope.self_name:
            return SELF
        return IMPORTED if _dotted(receiver).partition(".")[0] in self.imported else OTHER

    def _depth(self, tree: ast.AST) -> int:
        parent = self._parents[tree]
        if isinstance(parent, ast.Subscript) and parent.value is tree:
            if not isinstance(parent.ctx, ast.Load):
                return 0
            return 1 if isinstance(parent.slice, ast.Slice) else 1 + self._depth(parent)
        if isinstance(parent, ast.Attribute):
            call = self._parents[parent]
            if isinstance(call, ast.Call) and call.func is parent:
                return 1 + self._depth(call) if parent.attr == "get" else int(parent.attr in _READING_METHODS)
            return 0
        if isinstance(parent, ast.Call):
            name = _dotted(parent.func).rpartition(".")[2]
            is_compared = name in ("min", "max") and len(parent.args) > 1
            is_alone = parent.args[:1] == [tree] and not is_compared and name not in self._functions
            readers = _READING_CALLS if isinstance(parent.func, ast.Name) else _READING_MEMBERS
            return UNTOUCHED if parent.func is tree else int(name in readers and is_alone)
        if isinstance(parent, (ast.Compare, ast.FormattedValue, ast.UnaryOp, ast.Expr)):
            return UNTOUCHED
        if getattr(parent, "test", None) is tree:
            return UNTOUCHED
        is_iterated = getattr(parent, "iter", None) is tree or isinstance(parent, (ast.Starred, ast.BinOp))
        is_unpacked = isinstance(parent, ast.Assign) and all(isinstance(each, ast.Tuple) for each in parent.targets)
        return int(is_iterated or is_unpacked)


class _Scope(NamedTuple):
    site: Site
    class_name: str = ""
    self_name: str = ""
    bound: frozenset[str] = frozenset()
    # Local variables that no other function sees.
    private: frozenset[str] = frozenset()
    # Variables that a generator shares with its nested functions, and may rebind whenever it resumes.
    unsettled: frozenset[str] = frozenset()

    def loosened(self) -> _Scope:
        return self._replace(site=self.site._replace(is_loose=True))

    def inside_class(self, name: str) -> _Scope:
        return self._replace(class_name=name, self_name="")

    def inside_function(self, tree: Function, inner: list[ast.AST], *, is_method: bool) -> _Scope:
        kinds = set(map(type, inner))
        stored = {each.id for each in inner if isinstance(each, ast.Name) and not isinstance(each.ctx, ast.Load)}
        params = {each.arg for each in ast.iter_child_nodes(tree.args) if isinstance(each, ast.arg)}
        named, shared = set(), set()
        if ast.Global in kinds or ast.Nonlocal in kinds:
            named = {getattr(each, "asname", None) or getattr(each, "name", None) or "" for each in inner}
            shared = {name for each in inner if isinstance(each, (ast.Global, ast.Nonlocal)) for name in each.names}
        nests = not kinds.isdisjoint((*FUNCTIONS, ast.ClassDef))
        resumes = isinstance(tree, ast.AsyncFunctionDef) or not kinds.isdisjoint((ast.Yield, ast.YieldFrom))
        decorators = set(map(_dotted, getattr(tree, "decorator_list", ())))
        self_name = "" if self.self_name in params else self.self_name
        if is_method:
            first = [*tree.args.posonlyargs, *tree.args.args][:1]
            self_name = first[0].arg if first and decorators.isdisjoint(("staticmethod", "classmethod")) else ""
        is_nested = isinstance(tree, ast.Lambda) or bool(self.site.function and not is_method)
        is_loose = is_nested or resumes or not decorators <= {"staticmethod", "classmethod", "override"}
        class_name = self.class_name if is_method or is_nested else ""
        site = Site(self.site.file, class_name, getattr(tree, "name", "<lambda>"), is_loose)
        private = set() if nests else (params if ast.comprehension in kinds else params | stored) - shared
        return _Scope(
            site,
            self.class_name,
            "" if self_name in stored else self_name,
            frozenset(stored | named),
            frozenset(private),
            frozenset(stored if nests and resumes else ()),
        )


@lru_cache(512)
def survey_of(source: Source) -> Survey:
    return Survey(source)


def _dotted(tree: ast.expr) -> str:
    if isinstance(tree, ast.Attribute):
        return f"{_dotted(tree.value)}.{tree.attr}"
    return tree.id if isinstance(tree, ast.Name) else "?"
