"""Translates the entries of one program, each on its own."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from transom._base import DEFAULT_MARK
from transom._compiling.calls import UNBOUND
from transom._compiling.changes import Changes
from transom._compiling.classes import record_of
from transom._compiling.expressions import Context
from transom._compiling.known import Known, Reader
from transom._compiling.program import Program, Refusal, Refused, node
from transom._compiling.statements import Body, translated
from transom._describing import summary
from transom._loading.survey import is_users


class Translation(NamedTuple):
    # Ready for json.dumps.
    program: dict[str, Any]
    # Why each entry that the program lacks is not in it.
    refusals: dict[str, Refusal]
    # The number of each class that the host will build, or why it cannot.
    records: dict[type, int | Refusal]


def translate(
    entries: Mapping[str, Callable[..., Any]],
    *,
    owner: object | None = None,
    records: Sequence[type] = (),
    opened: bool = True,
    arguments: Mapping[str, int] | None = None,
) -> Translation:
    """Translate functions without running any of the user's code.

    `owner` is the object whose `open` has run or, unless `opened`, would run; a program made before that only says
    what compiles, and must not be run. `arguments` has the number that each entry is called with, which otherwise is
    the number that it requires. A constant that Python could change never reaches an accumulator or a result.
    """
    program, refusals = Program(), {}
    numbers = {cls: _record(cls, program) for cls in records}
    files = [file for file, _ in map(_place, entries.values()) if is_users(file)]
    reader = Reader(Changes(files, owner), owner, opened=opened)
    for name, function in entries.items():
        context = Context(program.draft(), reader, creates=name == "create")
        try:
            context.program.entries[name] = _entry(context, function, (arguments or {}).get(name))
            program = context.program
        except Refused as refused:
            refused.locate(*_place(function))
            refusals[name] = refused.refusal
        except Exception as error:  # Python can still run what cannot be read here, such as code nested very deeply.
            refusals[name] = Refusal(*_place(function), f"translating it failed with {summary(error)}")
    return Translation(program.as_json(), refusals, numbers)


def _record(cls: type, program: Program) -> int | Refusal:
    try:
        if hasattr(cls, "__post_init__"):
            raise Refused(f"{cls.__name__} has a __post_init__")
        record = record_of(cls, program)
        if record.kind == "object":
            raise Refused(f"{cls.__name__} is not itself a dataclass")
    except Refused as refused:
        return refused.refusal
    return record.number


def _entry(context: Context, entry: Callable[..., Any], given: int | None) -> int:
    outside, callee = Body(context), Known(entry, getattr(entry, "__name__", type(entry).__name__))
    if type(entry) is MethodType:
        if getattr(entry, DEFAULT_MARK, False):
            raise Refused(f"it does not define {callee.name}")
        context.reader.changes.require_attribute(entry.__self__, callee.name)
    is_library = type(entry) is FunctionType and _place(entry)[0] not in context.reader.changes.code.loaded
    if is_library or not (type(entry) in (FunctionType, MethodType) or outside.is_users(type(entry))):
        count = 1 if given is None else given
        call = outside.apply(callee, [node("local", n=outside.slot(str(place))) for place in range(count)], {})
        return context.program.function(count, len(outside.slots), [node("return", call)])
    function, receiver = outside.function_of(callee)
    if given is None:
        given = max(function.__code__.co_argcount - len(function.__defaults__ or ()) - (receiver is not UNBOUND), 0)
    return translated(context, function, receiver, given)


def _place(entry: object) -> tuple[str, int]:
    function = entry.__func__ if type(entry) is MethodType else entry
    if type(function) is not FunctionType:
        function = next((vars(each)["__call__"] for each in type(entry).__mro__ if "__call__" in vars(each)), None)
    return (
        (function.__code__.co_filename, function.__code__.co_firstlineno) if type(function) is FunctionType else ("", 0)
    )
