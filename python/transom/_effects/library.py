"""Calls into the standard library and installed packages."""

from __future__ import annotations

import builtins

from transom._effects import catalog
from transom._effects.catalog import Gives
from transom._effects.findings import Level
from transom._effects.objects import Objects
from transom._effects.values import IMMUTABLE, Arguments, Code, Live, Thing, Value, Wear, one

_BUILT_IN_TYPES = (
    *("str", "bytes", "bytearray", "int", "float", "list", "dict", "set", "frozenset", "tuple", "array.array"),
    *(f"collections.{name}" for name in ("deque", "Counter", "OrderedDict", "defaultdict")),
    "transom.row.Row",
)
_CONSTRUCTORS = ("fromkeys", "of_kind")
_LAZY = ("map", "filter", "iter", "zip", "enumerate", "itertools")
# Reading what these give changes it, as with the lazy ones.
_WEARING = ("reversed", "collections.defaultdict", "csv.reader", "csv.DictReader", "io.StringIO", "io.BytesIO")
# These call a function with more than the members of their arguments.
_UNPACKING = ("itertools.starmap", "itertools.accumulate")
_METRICS = "transom.metrics"
_STATE = "transom.state"
_HANDLE = "a handle of keyed state"
_COUNTING = ("inc", "dec", "mark_event", "update")
_NAMING_METRICS = ("add_group", "counter", "meter", "distribution", "gauge")


class Library(Objects):
    """Such code has no state unless the catalog says so, and changes its arguments unless the catalog says not."""

    def call_function(self, name: str, arguments: Arguments) -> Value:
        holder, _, word = name.rpartition(".")
        if holder.startswith(_METRICS):
            return self._use_metric(word)
        if holder.startswith(_HANDLE):
            return self._use_keyed_state()
        if holder in _BUILT_IN_TYPES and word not in _CONSTRUCTORS:
            return self._call_unbound(word, arguments)
        if name == "logging.getLogger":
            return self.named("logging.Logger")
        if name == "type":
            return self.type_of(arguments.first())
        if name == "vars" and arguments.positional:
            return arguments.first()
        if name in ("getattr", "vars"):
            return self.doubt(f"it calls {name} with a name that is computed")
        self._note_action(name, word, arguments, catalog.find(catalog.ACTIONS, name))
        if name == "next":
            self.change(
                (thing for thing in arguments.first() if thing.lasting or thing is self.argument),
                IMMUTABLE,
                "it advances an iterator that outlives the call",
            )
        if name in catalog.CHANGING_FUNCTIONS:
            return self._change_receiver(arguments.first(), name, arguments.rest())
        if name in ("min", "max") and len(arguments.positional) > 1 and not arguments.named:
            return self.as_operands(arguments.all())
        gives = Gives.WRAPPER if _is_exception(name) else catalog.find(catalog.FUNCTIONS, name)
        if gives is Gives.FRESH and word in ("load", "reader", "DictReader"):
            self.members(arguments.first())
        if gives is None or name in _UNPACKING:
            result = self.call_unknown(name, arguments)
        else:
            result = self._result(gives, arguments)
        if name.partition(".")[0] in _LAZY:
            self.iterators |= result
        if name.partition(".")[0] in _LAZY or name in _WEARING:
            return result | one(self.intern((Wear, self.site), Wear))
        return result

    def _call_unbound(self, name: str, arguments: Arguments) -> Value:
        result = self.call_library_method(None, name, arguments.rest())
        return result.union(*(self.call_library_method(each, name, arguments.rest()) for each in arguments.first()))

    def call_library_method(self, receiver: Thing | None, name: str, arguments: Arguments) -> Value:
        """With no receiver, it is a method of an immutable value."""
        kind = receiver.kind if isinstance(receiver, Live) else None
        if name in ("get_metrics_group", "get_metric_group"):
            return self.named(_METRICS)
        if kind is not None and kind.__module__ == _METRICS:
            return self._use_metric(name)
        if name in catalog.KEYED_STATE or (kind is not None and kind.__module__ in (_STATE, "transom._handles")):
            return self._use_keyed_state()
        self._note_action(f"{name}()", name, arguments, None)
        if kind is not None:
            self.note_use(kind)
            if kind.__module__.startswith(("logging", "pathlib")):
                return self.vague()
            if kind.__module__.startswith(("random", "numpy.random")):
                return self._draw(name, arguments)
        value = IMMUTABLE if receiver is None else one(receiver)
        if name in ("__getitem__", "format_map"):
            self.look_up(value | arguments.all() if name == "format_map" else value)
        if name in catalog.METHODS:
            return self._result(catalog.METHODS[name], arguments.after(value))
        if receiver is None:
            return self._result(Gives.REGROUPED, arguments) if arguments.all() else self.made()
        if name in catalog.CHANGING_METHODS:
            return self._change_receiver(value, f"{name}()", arguments)
        return self.call_unknown(f"{name}()", arguments.after(value))

    def _draw(self, name: str, arguments: Arguments) -> Value:
        if name == "shuffle":
            self.change(arguments.all(), IMMUTABLE, "it shuffles an object that outlives the call")
        chosen = self.members(arguments.all())
        return chosen | self.vague(chosen)

    def _use_keyed_state(self) -> Value:
        """It gives a handle, or a value that the state holds."""
        self.findings.note(Level.KEYED, "it uses keyed state")
        self.leaks = True
        return self.named(_HANDLE)

    def _use_metric(self, name: str) -> Value:
        if name in _NAMING_METRICS:
            return self.named(_METRICS)
        self.findings.note(Level.LOOKS if name in _COUNTING else Level.STATE, "it reads a metric of its own worker")
        return IMMUTABLE

    def _note_action(self, name: str, word: str, arguments: Arguments, level: Level | None) -> None:
        if word == "open" and not name.startswith(("posix", "os.", "shelve", "dbm")):
            is_read = arguments.mode is not None and not set(arguments.mode) & set("wax+")
            self.findings.note(Level.LOOKS if is_read else Level.SHOWS, "it opens a file to write")
        elif name not in ("json.load", "pickle.load"):
            level = max(level or Level.NONE, catalog.ACTIONS_BY_WORD.get(word, Level.NONE))
            self.findings.note(level, f"it calls {name}")

    def _change_receiver(self, receiver: Value, name: str, arguments: Arguments) -> Value:
        given = arguments.all()
        self.call_back(given, self.members(receiver))
        if name.startswith(("update", "extend")) or name.endswith("_update()"):
            inside = self.members(given)
            given = inside.union(self.members(inside), *arguments.named.values())
        self.change(receiver, given, f"it calls {name} on an object that outlives the call")
        return self.members(receiver) | given

    def call_unknown(self, name: str, arguments: Arguments) -> Value:
        everything = self.meet(self.reach(arguments.all()))
        everything |= self.call_back(everything, everything)
        cause = f"it gives {name} an object that outlives the call, and may be changed"
        kept = frozenset(thing for thing in self.mutable(everything) if not thing.lasting)
        self.change(self.mutable(everything), kept, cause)
        return self.vague(everything)

    def call_back(self, given: Value, passed: Value) -> Value:
        """Call the functions among a library's arguments."""
        functions = frozenset(thing for thing in given if _is_callable(thing))
        return self.call(functions, Arguments(loose=passed - functions)) if functions else IMMUTABLE

    def _result(self, gives: Gives, arguments: Arguments) -> Value:
        given = arguments.all()
        if gives is Gives.NOTHING:
            return IMMUTABLE
        inside = self.meet(self.members(given))
        called = self.call_back(given, inside | given if gives in (Gives.WRAPPER, Gives.MEMBER) else inside)
        if gives is Gives.SCALAR:
            return IMMUTABLE
        if gives is Gives.FLAT:
            return self.made()
        if gives is Gives.FRESH:
            return self.vague(called)
        if gives is Gives.COPY:
            return self.made(inside)
        if gives is Gives.REGROUPED:
            return self.vague(inside.union(self.members(inside), called, *arguments.named.values()))
        if gives is Gives.WRAPPER:
            return self.vague(given | inside | called)
        if gives is Gives.NUMBER:
            return self.arithmetic(inside | given) | self.as_operands(inside)
        others = Arguments(arguments.positional[1:], {"default": arguments.named.get("default", IMMUTABLE)}).all()
        is_one_of_many = "key" in arguments.named and len(arguments.positional) > 1
        others |= arguments.first() if is_one_of_many else IMMUTABLE
        return self.members(arguments.first()) | others | called | (arguments.loose or IMMUTABLE)


def _is_callable(thing: Thing) -> bool:
    if isinstance(thing, Live):
        return callable(thing.objects[0])
    bases = () if thing.kind is None else thing.kind.__mro__
    return isinstance(thing, Code) or any("__call__" in vars(base) for base in bases)


def _is_exception(name: str) -> bool:
    found = getattr(builtins, name, None)
    return isinstance(found, type) and issubclass(found, BaseException)
