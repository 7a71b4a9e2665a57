"""Fit a result to its declared type, or say why it does not fit. Text comes out as UTF-8."""

from __future__ import annotations

import datetime
import decimal
import numbers
import reprlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pyarrow as pa

from transom._standin import StandIn
from transom._worker.failures import Misuse
from transom._worker.jsontext import from_array_library, is_from_array_library, to_json
from transom.row import Row
from transom.table import MapView
from transom.time import Instant

Fit = Callable[[Any], Any]
# It is told of a number that has lost digits to become a float.
Rounded = Callable[[Any], None]

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)


def fitter(data_type: pa.DataType, otherwise: Fit | None = None, rounded: Rounded | None = None) -> Fit:
    """The function's result shares nothing that can change with its argument.

    A value that does not fit goes to `otherwise` or, without that, is a Misuse.
    """
    fit = _strict_fitter(data_type, rounded)
    as_is = float if data_type == pa.float64() else type(None)

    def checked(value: Any) -> Any:
        if type(value) is as_is:
            return value
        if isinstance(value, StandIn):
            raise value.__transom_failure__()
        if is_from_array_library(value) and not isinstance(value, datetime.datetime):
            value = from_array_library(value)
        try:
            return None if value is None else fit(value)
        except Misuse:  # A member does not fit.
            if otherwise is None:
                raise
        except (TypeError, ValueError, ArithmeticError, AttributeError, KeyError):
            if otherwise is None:
                raise Misuse(f"the result {show(value)} does not fit the declared type {data_type}") from None
        return otherwise(value)

    return checked


def show(value: Any) -> str:
    return f"{reprlib.repr(value)}, a {type(value).__name__},"


def _strict_fitter(kind: pa.DataType, rounded: Rounded | None) -> Fit:
    types = pa.types
    if types.is_floating(kind):
        return _float_fitter(rounded)
    if types.is_integer(kind):
        return _integer_fitter(kind)
    if types.is_string(kind):
        return lambda value: _expect(value, str).encode()
    if types.is_binary(kind):
        return lambda value: bytes(_expect(value, (bytes, bytearray)))
    if types.is_boolean(kind):
        return lambda value: _expect(value, bool)
    if types.is_decimal(kind):
        return _decimal_fitter(kind)
    if types.is_timestamp(kind):
        return lambda value: (
            _EPOCH + datetime.timedelta(milliseconds=value.to_epoch_milli())
            if isinstance(value, Instant)
            else _expect(value, datetime.datetime)
        )
    if types.is_temporal(kind):
        wanted = datetime.date if types.is_date(kind) else datetime.time if types.is_time(kind) else datetime.timedelta
        return lambda value: _expect(value, wanted)
    if types.is_map(kind):
        key, item = _field_fitter(kind.key_field, rounded), _field_fitter(kind.item_field, rounded)
        return lambda value: [(key(_present(k)), item(v)) for k, v in _expect(value, (Mapping, MapView)).items()]
    if types.is_list(kind):
        element = _field_fitter(kind.value_field, rounded)
        return lambda value: [element(member) for member in _members(value)]
    if types.is_struct(kind):
        return _struct_fitter(kind, rounded)
    return lambda value: pa.scalar(value, kind).as_py()


def _field_fitter(field: pa.Field, rounded: Rounded | None) -> Fit:
    if field.metadata:  # a Go field of the type any
        return lambda value: None if value is None else to_json(value)
    return fitter(field.type, rounded=rounded)


def _expect(value: Any, kinds: Any) -> Any:
    if not isinstance(value, kinds):
        raise TypeError
    return value


def _present(value: Any) -> Any:
    if value is None:
        raise TypeError
    return value


def _members(value: Any) -> Iterable[Any]:
    if isinstance(value, (str, bytes, Mapping)):
        raise TypeError
    return list(value)


def _float_fitter(rounded: Rounded | None) -> Fit:
    def fit(value: Any) -> float:
        number = float(_expect(value, (numbers.Real, decimal.Decimal)))
        # The float 0.1 is written as 0.1, so Decimal("0.1") loses nothing.
        if rounded and number != value and number == number and decimal.Decimal(repr(number)) != value:
            rounded(value)
        return number

    return fit


def _integer_fitter(kind: pa.DataType) -> Fit:
    lowest = -(2 ** (kind.bit_width - 1)) if pa.types.is_signed_integer(kind) else 0
    beyond = lowest + 2**kind.bit_width

    def fit(value: Any) -> int:
        whole = value if type(value) is int else int(_expect(value, (numbers.Real, decimal.Decimal)))
        if whole != value or not lowest <= whole < beyond:
            raise ValueError
        return whole

    return fit


def _decimal_fitter(kind: pa.DataType) -> Fit:
    """Rounds half up to the scale, as Flink does."""
    context = decimal.Context(prec=kind.precision, rounding=decimal.ROUND_HALF_UP)
    step = decimal.Decimal((0, (1,), -kind.scale))

    def fit(value: Any) -> decimal.Decimal:
        exact = decimal.Decimal(str(_expect(value, (int, float, decimal.Decimal))))
        if not exact.is_finite():
            raise ValueError
        return exact.quantize(step, context=context)

    return fit


def _struct_fitter(kind: pa.DataType, rounded: Rounded | None) -> Fit:
    names, fits = [field.name for field in kind], [_field_fitter(field, rounded) for field in kind]

    def fit(value: Any) -> tuple[Any, ...]:
        if isinstance(value, Mapping) or (isinstance(value, Row) and set(getattr(value, "_fields", ())) == set(names)):
            members = [_named(value, name) for name in names]
        elif isinstance(value, (tuple, list, Row)):
            members = list(value)
        else:
            members = [
                _named(vars(value), name) if hasattr(value, "__dict__") else getattr(value, name) for name in names
            ]
        if len(members) != len(names):
            raise ValueError
        return tuple(field_fit(member) for field_fit, member in zip(fits, members))

    return fit


def _named(fields: Any, name: str) -> Any:
    """A Go field named MaxTemp also takes max_temp."""
    if name not in fields:
        name = {str(key).replace("_", "").lower(): key for key in fields}[name.replace("_", "").lower()]
    return fields[name]
