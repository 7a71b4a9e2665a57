"""Whether anything in the user's code could rebind a name, or change its value, after `open`."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from types import FunctionType, ModuleType

from transom import _loading
from transom._compiling.program import Refused, words
from transom._compiling.survey import ANY, CELL, IMPORTED, OTHER, SELF, VARIABLE, Site, Use
from transom._compiling.usercode import UserCode, user_code

# The worker calls these itself, and a thread its run.
_CALLED_BY_OTHERS = words(
    "accumulate add add_batch add_slots apply clear close create_accumulator eval extract extract_timestamp filter "
    "flat_map get_key get_result get_value map merge on_timer open process process_element reduce reset_accumulator "
    "retract run"
)


class Changes:
    """Names are matched by their spelling, so a doubt counts as a change."""

    def __init__(self, files: Iterable[str], owner: object) -> None:
        self._files, self._owner = files, owner
        self._targets = [target.rpartition(":")[2] for target in _loading.announced()]

    @cached_property
    def code(self) -> UserCode:
        return user_code(self._files)

    def require_global(self, name: str) -> None:
        self._require(name, "rebind", self._global_stores(name), None)

    def require_cell(self, name: str) -> None:
        self._require(name, "rebind", (use for use in self._uses("stores", name) if use.through == CELL), None)

    def require_attribute(self, holder: object, name: str) -> None:
        self._require(name, "rebind", self._attribute_stores(holder, name), holder)

    def require_contents(self, name: str, holder: object, depth: int) -> None:
        """For a value that has mutable containers down to `depth` subscripts. A variable has no holder."""
        uses = [use for use in self._uses("loads", name) if use.depth < depth]
        if holder is None:
            uses = [use for use in uses if self._may_be_global(use)]
        else:
            uses = [use for use in uses if use.through != VARIABLE and _may_reach(use, holder)]
        # Every instance reaches a container of its class.
        self._require(name, "change or share", uses, None if isinstance(holder, type) else holder)

    def open_sets_global(self, name: str) -> bool:
        return any(use.site.function and not self._has_run(use.site) for use in self._global_stores(name))

    def open_sets_attribute(self, holder: object, name: str) -> bool:
        stores = self._attribute_stores(holder, name)
        return any(use.site.function not in ("", "__init__") and not self._has_run(use.site) for use in stores)

    def _require(self, name: str, verb: str, uses: Iterable[Use], holder: object) -> None:
        if self.code.unreadable:
            raise Refused(f"{os.path.basename(self.code.unreadable[0])} has changed since it was loaded")
        for use in uses:
            if not self._is_over(use.site, holder if use.through == SELF else None, set()):
                raise Refused(f"{name} is not a constant: {os.path.basename(use.site.file)}:{use.line} may {verb} it")

    def _uses(self, table: str, name: str, *, exactly: bool = False) -> Iterator[Use]:
        for survey in self.code.surveys.values():
            aliases = survey.aliases.get(name, ()) if table == "loads" else ()
            for spelling in (name, *aliases, *(() if exactly else (ANY,))):
                yield from getattr(survey, table).get(spelling, ())

    def _global_stores(self, name: str) -> Iterator[Use]:
        return filter(self._may_be_global, self._uses("stores", name))

    def _may_be_global(self, use: Use) -> bool:
        return use.through in (VARIABLE, IMPORTED) or (use.through == OTHER and self._modules_escape)

    def _attribute_stores(self, holder: object, name: str) -> Iterator[Use]:
        stores = self._uses("stores", name)
        return (use for use in stores if use.through not in (VARIABLE, CELL) and _may_reach(use, holder))

    @cached_property
    def _modules_escape(self) -> bool:
        """Whether a variable that no import binds may hold a module."""
        for survey in self.code.surveys.values():
            if survey.finds_modules:
                return True
            for dotted in survey.passed:
                first, dot, rest = dotted.partition(".")
                origin = survey.imported.get(first)
                if origin is not None and self._names_module(f"{origin}{dot}{rest}", dotted):
                    return True
        return False

    def _names_module(self, origin: str, dotted: str) -> bool:
        last = dotted.rpartition(".")[2]
        if any(isinstance(vars(module).get(dotted), ModuleType) for module in self.code.modules):
            return True
        return origin in sys.modules or any(os.path.basename(file) == f"{last}.py" for file in self.code.surveys)

    def _has_run(self, site: Site) -> bool:
        """Whether only the top of a file calls it."""
        return self._is_over(site, None, set(), counting_open=False)

    def _is_over(self, site: Site, holder: object, seen: set[tuple[Site, bool]], *, counting_open: bool = True) -> bool:
        """Whether the code will not run again. With a `holder`, only runs that have it as self matter."""
        if site.is_loose or site.file not in self.code.loaded:
            return False
        if not site.function or (site, holder is None) in seen:
            return True
        seen.add((site, holder is None))
        mentions = list(self._uses("loads", site.function, exactly=True))
        if holder is not None:
            mentions = [use for use in mentions if _may_reach(use, holder)]
        if site.class_name and site.function in ("__init__", "__post_init__") and holder is not None:
            if _may_be_made_again(holder):
                return False
            mentions = [use for use in mentions if use.site.function != "__init__"]
        elif site.class_name and site.function == "open":
            if not (counting_open and self._is_last_open(site, holder)):
                return False
            mentions = [use for use in mentions if use.through in (SELF, OTHER) and _may_reach(use, self._owner)]
            mentions = [use for use in mentions if use.through == SELF or use.site.function != "open"]
        elif not mentions or self._is_called_from_outside(site, mentions):
            return False
        else:
            mentions += self._computed_mentions(site, holder)
        return all(
            use.is_call
            and self._is_over(use.site, holder if use.through == SELF else None, seen, counting_open=counting_open)
            for use in mentions
        )

    def _computed_mentions(self, site: Site, holder: object) -> list[Use]:
        """Such as getattr(self, name), which may call any method."""
        ways = (SELF,) if site.class_name else (VARIABLE, IMPORTED)
        uses = (use for use in self._uses("loads", ANY, exactly=True) if use.through in ways)
        return [use._replace(is_call=True) for use in uses if holder is None or _may_reach(use, holder)]

    def _is_called_from_outside(self, site: Site, mentions: list[Use]) -> bool:
        if site.function in self._targets or site.function.startswith("__"):
            return True
        if not site.class_name:
            return False
        # A library may call a method, and a mention of its name may mean another object's.
        return site.function in _CALLED_BY_OTHERS or any(use.through != SELF for use in mentions)

    def _is_last_open(self, site: Site, holder: object) -> bool:
        """Whether it is the owner's `open`, and no other function of the job will run it to the same effect."""
        if site.class_name not in _class_names(self._owner) or (holder is not None and holder is not self._owner):
            return False
        sharers = 0
        for target in _loading.announced():
            found = _loading.peek(target)
            found = vars(found).get("function", found) if type(found).__name__ == "DeclaredFunction" else found
            if holder is not None:
                sharers += found is holder
            elif isinstance(found, FunctionType):
                sharers += not _class_names(self._owner).isdisjoint(found.__code__.co_names)
            else:
                sharers += found is None or site.class_name in _class_names(found)
        return sharers <= 1


def _may_be_made_again(holder: object) -> bool:
    """A class's own __new__ may give one instance to __init__ many times."""
    return not isinstance(holder, (type, tuple)) and type(type(holder).__new__) is FunctionType


def _class_names(holder: object) -> frozenset[str]:
    return _names_of(holder if isinstance(holder, type) else type(holder))


@lru_cache(512)
def _names_of(cls: type) -> frozenset[str]:
    """The class, its bases, and the classes that they borrow methods from."""
    methods = (each for base in cls.__mro__ for each in vars(base).values() if type(each) is FunctionType)
    lenders = {each.__qualname__.rpartition(".")[0].rpartition(".")[2] for each in methods}
    return frozenset(lenders.union(base.__name__ for base in cls.__mro__))


def _may_reach(use: Use, holder: object) -> bool:
    """A method's self is an instance of its class. A class's attributes are also read through its instances."""
    return use.through != SELF or isinstance(holder, type) or use.site.class_name in _class_names(holder)
