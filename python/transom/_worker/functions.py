"""From a target to an open function."""

from __future__ import annotations

import ast
import inspect
import json
import typing
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pyarrow as pa

from transom import _loading, _settings
from transom._datatypes import DecimalType
from transom._effects import Effects, survey
from transom._job.parcel import Parcel
from transom._loading import shelf
from transom._worker import parcels
from transom._worker import worker_pb2 as pb
from transom._worker.columns import read_schema
from transom._worker.failures import Refusal, calling
from transom._worker.intake import Intake
from transom._worker.results import AnnotatedColumn, ResultColumn
from transom._worker.resulttypes import annotated_type, annotation_of, declared_type, mentions_decimal, without_optional
from transom._worker.shapes import (
    RowReader,
    annotated_shape,
    only_indexes,
    parameter_at,
    positional,
    row_reader,
    single,
)
from transom.functions import Trigger, overrides
from transom.metrics import Counter, Meter, MetricGroup
from transom.runtime import LocalRuntimeContext
from transom.state import KeyedStore
from transom.table import DeclaredFunction, FunctionContext
from transom.types import Types

_PURE = Effects(
    changes_state=False,
    acts=False,
    spreads=True,
    shares=False,
    changes_argument=False,
    reuses=False,
    wears=False,
    members_wear=False,
)


def prepare(code: pb.Code) -> None:
    shelf.use(code.shelf)
    _loading.prepare(code.targets, code.mode, code.import_path, quiet=code.shard > 0)


def load_all(code: pb.Code) -> None:
    prepare(code)
    for target in code.targets:
        _loading.load(target)


class UserFunction:
    """A user's object that has one of `methods`, or a plain function where `plain` allows one."""

    def __init__(self, described: pb.Function, code: pb.Code, methods: Sequence[str], *, plain: bool) -> None:
        self.label, self._described, self._code = described.label, described, code
        self.metrics = MetricGroup()
        self.intake = Intake()
        self._maker: Callable[..., Any] | None = None
        self._store: KeyedStore | None = None
        self._counted: dict[str, int] = {}
        self.declaration: DeclaredFunction | None = None
        self.parcel: Parcel | None = None
        self._parameters: dict[str, str] = {}
        if described.bundle:
            shelf.use(code.shelf)
            bundle = parcels.open_bundle(described.bundle, code.shard)
            self.parcel, self._parameters = bundle.parcels[described.parcel], bundle.parameters
            methods, plain = self.parcel.methods, True
            with calling(self.label, "unpickling"):
                self.object = parcels.unpack(self.parcel.pickled)
        else:
            prepare(code)
            self.object = self._construct(_loading.load(described.target), methods, plain)
        self.style = next((method for method in methods if self.has(method)), "")
        if isinstance(self.object, Trigger) and "on_element" not in methods:
            raise Refusal(self.label, f"it is a trigger; give it to {_settings.TRIGGER}")
        if not self.style and not (callable(self.object) and (plain or self.is_pandas)):
            wanted = " or ".join(f"{method}()" for method in methods)
            raise Refusal(self.label, f"it is missing the method {wanted}; {self._what_it_has()}")
        self.call: Callable[..., Any] = getattr(self.object, self.style) if self.style else self.object

    @property
    def is_pandas(self) -> bool:
        return self.declaration is not None and self.declaration.func_type == "pandas"

    @property
    def is_examined(self) -> bool:
        return self._code.examining

    def has(self, method: str) -> bool:
        return overrides(self.object, method)

    def require(self, *methods: str) -> None:
        for method in methods:
            if not self.has(method):
                raise Refusal(self.label, f"it is missing the method {method}(); {self._what_it_has()}")

    def require_arguments(self, call: Callable[..., Any], given: int, own: int = 0) -> None:
        """Refuse a method that cannot take `given` arguments after `own` of Transom's."""
        try:
            signature = inspect.signature(call)
        except ValueError:  # a built-in
            return
        try:
            signature.bind(*range(own + given))
        except TypeError:
            name = getattr(call, "__name__", "it")
            raise Refusal(self.label, f"{name}{signature} cannot take {given} argument(s)") from None

    def take_arguments(self, given: int, own: int = 0) -> None:
        """Like `require_arguments`, for a method that has an argument for each column."""
        self.require_arguments(self.call, given, own)
        declared = self.declaration.input_types if self.declaration else []
        self.intake.decimals = {place for place, kind in enumerate(declared) if _is_decimal_type(kind)}
        for place in range(given):
            # The last parameter may be *args.
            name = next(filter(None, (parameter_at(self.call, own + at) for at in range(place, -1, -1))), "")
            if mentions_decimal(annotation_of(self.call, name)):
                self.intake.decimals.add(place)

    def reader(
        self, args: pa.Schema, position: int = 0, *, members: bool = False, plain_tuples: bool = True
    ) -> RowReader:
        """How rows become the argument at `position` or, with `members`, the members of that argument."""
        shape: Any = self._described.value
        if self.parcel is not None:  # PyFlink reads no annotation. Only a lent source has columns of its own.
            return row_reader(args, shape, self.label, self.intake) if shape and args.names != ["value"] else single
        parameter = parameter_at(self.call, position)
        annotation = annotation_of(self.call, parameter)
        if members:
            annotation = next(iter(typing.get_args(annotation)), None)
        self.intake.decimals = _decimal_members(annotation, len(args))
        if ":" in shape:
            shape = _loading.load(shape)
        elif not shape:
            shape = annotated_shape(annotation, len(args))
        self._maker = shape if callable(shape) else None
        if not shape and len(args) != 1 and plain_tuples and not members and only_indexes(self.call, parameter):
            return positional
        return row_reader(args, shape, self.label, self.intake)

    def result_column(
        self, annotated: Callable[..., Any] | None, *, chained: bool, lenient: bool = False, containers: bool = False
    ) -> ResultColumn:
        """Its type is the one from Go, else the declared one, else the return annotation of `annotated`."""
        if self._described.output_type:
            return ResultColumn(read_schema(self._described.output_type).field(0).type)
        if self.parcel is not None:
            return ResultColumn(declared_type(self.parcel.result_type), chained=chained)
        with calling(self.label, "get_result_type"):
            declared = self.declaration and self.declaration.result_type
            if declared is None and self.has("get_result_type"):
                declared = self.object.get_result_type()
            if declared is not None:
                return ResultColumn(declared_type(declared), chained=chained)
        hint = None if annotated is None else annotated_type(annotated, containers)
        if hint is None:
            return ResultColumn(None, chained=chained)
        return AnnotatedColumn(hint, self.label, chained=chained, lenient=lenient)

    def keys(self, columns: Sequence[Iterable[Any]]) -> Iterable[Any]:
        """What it gets for the keys in some columns."""
        keys = columns[0] if len(columns) == 1 else zip(*columns)
        convert = self.parcel and self.parcel.convert_key
        if not convert:
            return keys
        with calling(self.label, "taking its key"):
            return list(map(convert, keys))

    def check_state(self) -> None:
        name = None if self._store is None else self._store._misfit()
        if name is not None:
            raise Refusal(self.label, f"the state {name!r} was of another kind; keep the kind, or give it a new name")

    def open(self, store: KeyedStore | None = None) -> None:
        self._store = store
        if self.has("open") and not self.is_examined:
            shard, shards = self._code.shard, self._code.shards
            context = LocalRuntimeContext(
                self.label, store, job_parameters=self._parameters, subtask=shard, parallelism=shards
            )
            self.metrics = context.get_metrics_group()
            with calling(self.label, "open"):
                self.object.open(FunctionContext(self.metrics) if self.style in ("accumulate", "eval") else context)

    def effects(self, argument: int | None, methods: Sequence[str] = ()) -> Effects:
        """What it may do, with the row's value at `argument`, counting the code that makes that value."""
        if self.parcel is not None and self.parcel.is_pure:
            return _PURE
        own = survey(self.call, self.object if self.style else None, argument=argument, methods=methods)
        return own if self._maker is None else own.after(survey(self._maker))

    def report_counts(self, reply: pb.Reply) -> None:
        """Say how the function's counters and meters have changed since the last report."""
        for name, metric in self.metrics.all_metrics().items():
            if isinstance(metric, (Counter, Meter)) and (count := int(metric.get_count())) != self._counted.get(name):
                reply.counts.add(function=self.label, name=name, added=count - self._counted.get(name, 0))
                self._counted[name] = count

    def close(self) -> None:
        if self.has("close") and not self.is_examined:
            with calling(self.label, "close"):
                self.object.close()

    def _construct(self, found: Any, methods: Sequence[str], plain: bool) -> Any:
        args, kwargs = json.loads(self._described.arguments or "[[], {}]", object_hook=self._literal)
        found = self._undeclare(found)
        is_factory = (
            callable(found)
            and self.declaration is None
            and not any(overrides(found, method) for method in methods)
            and (not plain or args or kwargs or _takes_nothing(found))
        )
        # A class of the standard library, such as int, is a plain function.
        if not (is_factory or (inspect.isclass(found) and found.__module__ != "builtins")):
            if args or kwargs:
                raise Refusal(self.label, "it is a ready instance, so it takes no constructor arguments")
            return found
        try:
            inspect.signature(found).bind(*args, **kwargs)
        except TypeError as error:
            advice = "give its arguments, or name a ready instance or a function that makes one"
            raise Refusal(self.label, f"it cannot be constructed: {error}; {advice}") from None
        except ValueError:  # It has no signature to check.
            pass
        with calling(self.label, "__init__" if inspect.isclass(found) else found.__name__):
            made = self._undeclare(found(*args, **kwargs))
            return made() if inspect.isclass(made) else made

    def _literal(self, decoded: dict[str, Any]) -> Any:
        if list(decoded) != ["\0"]:
            return decoded
        source = decoded["\0"]
        try:
            return ast.literal_eval(source)
        except (SyntaxError, ValueError, TypeError):
            advice = "write a number, text in quotes, True, False, None, or a tuple, list, set or dict of them"
            raise Refusal(self.label, f"its argument {source} is not a Python literal; {advice}") from None

    def _undeclare(self, found: Any) -> Any:
        if isinstance(found, DeclaredFunction):
            self.declaration, found = found, found.function
        return found

    def _what_it_has(self) -> str:
        own = [name for name in dir(type(self.object)) if not name.startswith("_") and self.has(name)]
        return f"{type(self.object).__name__} has {', '.join(own) or 'no methods'}"


def _is_decimal_type(declared: object) -> bool:
    if isinstance(declared, str):
        return declared.lstrip().upper().startswith(("DEC", "NUMERIC"))
    return isinstance(declared, DecimalType) or declared == Types.BIG_DEC()


def _decimal_members(annotation: Any, columns: int) -> set[int]:
    """The columns that the annotation of a whole value asks for as a Decimal."""
    annotation = without_optional(annotation)
    members = typing.get_args(annotation)
    if typing.get_origin(annotation) is tuple and len(members) == columns and ... not in members:
        return {place for place, member in enumerate(members) if mentions_decimal(member)}
    return set(range(columns)) if mentions_decimal(annotation) else set()


def _takes_nothing(function: Callable[..., Any]) -> bool:
    return inspect.isfunction(function) and not inspect.signature(function).parameters
