"""Surveys a function together with its owner's other methods."""

from __future__ import annotations

import inspect
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from transom._effects.findings import Effects, Findings, Level
from transom._effects.heap import TooLarge
from transom._effects.objects import class_attribute
from transom._effects.sources import Sources
from transom._effects.statements import Statements
from transom._effects.values import IMMUTABLE, Arguments, Thing, Vague, Value, Wear, one, union
from transom.functions import overrides

_FOLDS = ("add", "accumulate", "reduce")


def survey(
    call: Callable[..., Any],
    owner: object = None,
    *,
    argument: int | None = 0,
    methods: Iterable[str | Callable[..., Any]] = (),
    folds: bool | None = None,
) -> Effects:
    """Say what `call` may do, before or after its owner is opened. None of it is run.

    `methods` are further methods of `owner`, or their names; those that it lacks are left out. `argument` is the
    position of the row's value. `folds` says that `call` is an aggregate's add or a reduce. By default it is one if it
    has such a name, or is a plain function whose value comes second.
    """
    name = getattr(call, "__name__", "")
    if folds is None:
        folds = name in _FOLDS if inspect.ismethod(call) else argument == 1
    if owner is None and not inspect.isfunction(call):
        owner = call.__self__ if inspect.ismethod(call) else call
    try:
        return _Survey(call, owner, argument, folds).run(methods)
    except Exception as error:  # The user's objects can fail in any way when they are looked at.
        findings = Findings()
        cause = "it is too large" if isinstance(error, (TooLarge, RecursionError)) else type(error).__name__
        findings.note(Level.DOUBT, f"{name or 'it'} cannot be followed: {cause}")
        return findings.effects(shares=True, changes_argument=True, reuses=True, wears=True, members_wear=True)


class _Survey:
    def __init__(self, call: Callable[..., Any], owner: object, argument: int | None, folds: bool) -> None:
        self._call, self._owner, self._position, self._folds = call, owner, argument, folds
        modules = [getattr(each, "__module__", None) for each in (call, type(owner))]
        self._reader = Statements(Sources([module for module in modules if isinstance(module, str)]))
        self._has_accumulator = overrides(owner, "create_accumulator")
        self._accumulators: set[Thing] = {self._reader.other}

    def run(self, methods: Iterable[str | Callable[..., Any]]) -> Effects:
        reader, owner = self._reader, self._owner
        wanted = [*methods, "create_accumulator"]
        others = [getattr(owner, each) for each in wanted if isinstance(each, str) and overrides(owner, each)]
        others += [each for each in wanted if not isinstance(each, str)]
        result, reader.grew = IMMUTABLE, True
        while reader.grew:
            reader.grew, reader.read, reader.met = False, set(), set()
            self._set_up()
            result = self._enter(self._call, self._position)
            if self._folds:
                reader.add(self._accumulators, result)
            for method in others:
                name = getattr(method, "__name__", "")
                made = self._enter(method, self._position if name == "retract" else None)
                if name in ("create_accumulator", "merge"):
                    reader.add(self._accumulators, made)
        return self._conclude(result)

    def _set_up(self) -> None:
        reader = self._reader
        if not reader.sources.has_class(type(self._owner)):
            return
        reader.setting_up, reader.site = True, "set-up"
        owner = reader.live([self._owner], own=True)
        constructor = inspect.getattr_static(type(self._owner), "__init__")
        for each in (constructor, inspect.getattr_static(type(self._owner), "__post_init__", None)):
            if reader.is_users(each):
                # It has run, so what it stores can be seen. Only its actions matter.
                reader.call(reader.live([each]), Arguments([reader.made(kind=type(self._owner))], loose=reader.vague()))
        for name, arguments in (("open", [reader.vague()]), ("close", [])):
            if overrides(self._owner, name):
                reader.call_method(owner, name, Arguments(arguments))
        reader.setting_up = False

    def _enter(self, method: Callable[..., Any], position: int | None) -> Value:
        reader = self._reader
        reader.site = getattr(method, "__name__", "")
        callee = reader.live([method], own=method is self._owner or getattr(method, "__self__", None) is self._owner)
        return reader.call(callee, self._arguments(method, position))

    def _arguments(self, method: Callable[..., Any], position: int | None) -> Arguments:
        value, other = one(self._reader.argument), frozenset(self._accumulators)
        if position is None:
            value = other
        elif self._folds and not self._has_accumulator:  # A reduce starts from its first value.
            other |= value
        count, takes_more = _count_parameters(method)
        first = position or 0
        is_stream_add = self._folds and first == 0
        is_time = getattr(method, "__name__", "") == "extract_timestamp"
        later = IMMUTABLE if is_time else other if is_stream_add else value
        positional = [other] * first + [value] + [later] * (count - first - 1)
        return Arguments(
            positional if count > first or position is not None else [], loose=later if takes_more else None
        )

    def _conclude(self, result: Value) -> Effects:
        reader = self._reader
        given = reader.mutable(reader.reach(self._accumulators if self._folds else result))
        changes = bool(reader.changed & {reader.argument, reader.operand})
        keeps = self._folds and reader.argument in reader.reach(self._accumulators)
        generators = [thing for thing in result if thing in reader.generators]
        repeats = any(reader.generators[thing] for thing in generators)
        alters = any(reader.changed & reader.reach(thing.holds) for thing in result if self._is_lazy(thing))
        return reader.findings.effects(
            shares=reader.leaks or any(thing.lasting for thing in given),
            changes_argument=self._position is not None and (changes or keeps or reader.leaks),
            reuses=repeats or alters or (bool(generators) and reader.leaks),
            wears=any(map(self._wears, reader.reach(result))),
            members_wear=any(map(self._wears, reader.reach(union(map(reader.parts, result))))),
        )

    def _wears(self, thing: Thing) -> bool:
        if thing in self._reader.generators or isinstance(thing, Wear):
            return True
        return thing.kind is not Counter and any(hasattr(thing.kind, name) for name in ("__next__", "__missing__"))

    def _is_lazy(self, thing: Thing) -> bool:
        """Whether the user's code may run between one of its items and the next."""
        reader = self._reader
        if thing in reader.generators or thing in reader.iterators:
            return True
        if isinstance(thing, Vague):
            return not thing.holds.isdisjoint(reader.generators)
        return thing.kind is not None and reader.is_users(class_attribute(thing.kind.__mro__, "__iter__"))


def _count_parameters(method: Callable[..., Any]) -> tuple[int, bool]:
    """How many arguments it needs, and whether it may be given more."""
    try:
        parameters = inspect.signature(method).parameters.values()
    except ValueError:  # a built-in
        return 1, False
    positional = [each for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    needed = sum(each.default is each.empty for each in positional)
    has_optional = any(each.default is None for each in positional)
    return needed, has_optional or any(each.kind is each.VAR_POSITIONAL for each in parameters)
