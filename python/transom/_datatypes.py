"""The Table API's way to declare a type: `DataTypes`."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from functools import partial
from typing import ClassVar, TypeVar

from transom._base import Value
from transom._shape import Declared, Shape, nested

_Self = TypeVar("_Self", bound="DataType")

_LONGEST = 2**31 - 1


class DataType(Declared, Value):
    """A type made by `DataTypes`."""

    _kind: ClassVar[str | None] = None

    def __init__(self, nullable: bool = True) -> None:
        self._nullable = nullable

    def not_null(self: _Self) -> _Self:
        return self._with_nullable(False)

    def nullable(self: _Self) -> _Self:
        return self._with_nullable(True)

    def bridged_to(self: _Self, conversion_cls: object) -> _Self:
        """Accepted and ignored: it names a Java class."""
        return self

    def _with_nullable(self: _Self, nullable: bool) -> _Self:
        changed = copy.copy(self)
        changed._nullable = nullable
        return changed

    def _shape(self) -> Shape | None:
        if self._kind is None:
            return None
        return Shape(self._kind, (), getattr(self, "precision", 0), getattr(self, "scale", 0))


class NullType(DataType):
    pass


class BooleanType(DataType):
    _kind = "bool"


class TinyIntType(DataType):
    _kind = "int8"


class SmallIntType(DataType):
    _kind = "int16"


class IntType(DataType):
    _kind = "int32"


class BigIntType(DataType):
    _kind = "int64"


class FloatType(DataType):
    _kind = "float32"


class DoubleType(DataType):
    _kind = "float64"


class DateType(DataType):
    _kind = "date"


class _SizedType(DataType):
    def __init__(self, length: int = 1, nullable: bool = True) -> None:
        super().__init__(nullable)
        self.length = length


class CharType(_SizedType):
    _kind = "string"


class VarCharType(_SizedType):
    _kind = "string"


class BinaryType(_SizedType):
    _kind = "binary"


class VarBinaryType(_SizedType):
    _kind = "binary"


class DecimalType(DataType):
    _kind = "decimal"

    def __init__(self, precision: int = 10, scale: int = 0, nullable: bool = True) -> None:
        if not (1 <= precision <= 38 and 0 <= scale <= precision):
            raise ValueError(f"DECIMAL({precision}, {scale}) needs a precision from 1 to 38 and a scale from 0 to that")
        super().__init__(nullable)
        self.precision = precision
        self.scale = scale


class _FractionalSecondsType(DataType):
    def __init__(self, precision: int = 6, nullable: bool = True) -> None:
        if not 0 <= precision <= 9:
            raise ValueError(f"a time has from 0 to 9 fractional digits, not {precision}")
        super().__init__(nullable)
        self.precision = precision


class TimeType(_FractionalSecondsType):
    _kind = "time"

    def __init__(self, precision: int = 0, nullable: bool = True) -> None:
        super().__init__(precision, nullable)


class TimestampType(_FractionalSecondsType):
    _kind = "timestamp"


class LocalZonedTimestampType(_FractionalSecondsType):
    _kind = "timestamp_ltz"


class Resolution(Value):
    """One end of an interval type."""

    def __init__(self, unit: str, precision: int = -1) -> None:
        self.unit = unit
        self.precision = precision


class IntervalType(DataType):
    def __init__(self, upper_resolution: Resolution, lower_resolution: Resolution | None = None) -> None:
        super().__init__()
        self.upper_resolution = upper_resolution
        self.lower_resolution = lower_resolution


class _CollectionType(DataType):
    def __init__(self, element_type: DataType, nullable: bool = True) -> None:
        super().__init__(nullable)
        self.element_type = element_type

    def _shape(self) -> Shape | None:
        return nested("list", [("element", self.element_type)])


class ArrayType(_CollectionType):
    pass


class ListViewType(_CollectionType):
    pass


class MultisetType(_CollectionType):
    def _shape(self) -> Shape | None:
        return MapType(self.element_type, IntType())._shape()


class MapType(DataType):
    def __init__(self, key_type: DataType, value_type: DataType, nullable: bool = True) -> None:
        super().__init__(nullable)
        self.key_type = key_type
        self.value_type = value_type

    def _shape(self) -> Shape | None:
        return nested("map", [("key", self.key_type), ("value", self.value_type)])


class MapViewType(MapType):
    pass


class RowField(Value):
    """A named member of a row type."""

    def __init__(self, name: str, data_type: DataType, description: str | None = None) -> None:
        self.name = name
        self.data_type = data_type
        self.description = description


class RowType(DataType):
    def __init__(self, row_fields: Iterable[RowField] | None = None, nullable: bool = True) -> None:
        super().__init__(nullable)
        self.fields = list(row_fields or ())

    def add(self, field: RowField | str, data_type: DataType | None = None) -> RowType:
        if isinstance(field, str):
            if data_type is None:
                raise ValueError(f"the field {field!r} needs a type")
            field = RowField(field, data_type)
        self.fields.append(field)
        return self

    def field_names(self) -> list[str]:
        return [field.name for field in self.fields]

    def field_types(self) -> list[DataType]:
        return [field.data_type for field in self.fields]

    names = property(field_names)

    def __iter__(self) -> Iterator[RowField]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __getitem__(self, key: int | str) -> RowField:
        return {field.name: field for field in self.fields}[key] if isinstance(key, str) else self.fields[key]

    def _shape(self) -> Shape | None:
        return nested("row", zip(self.field_names(), self.field_types()))


class DataTypes:
    """Makes types: `DataTypes.ARRAY(DataTypes.BIGINT())`."""

    NULL = NullType
    BOOLEAN = BooleanType
    TINYINT = TinyIntType
    SMALLINT = SmallIntType
    INT = IntType
    BIGINT = BigIntType
    FLOAT = FloatType
    DOUBLE = DoubleType
    DECIMAL = DecimalType
    CHAR = CharType
    VARCHAR = VarCharType
    STRING = partial(VarCharType, _LONGEST)
    BINARY = BinaryType
    VARBINARY = VarBinaryType
    BYTES = partial(VarBinaryType, _LONGEST)
    DATE = DateType
    TIME = TimeType
    TIMESTAMP = TimestampType
    TIMESTAMP_LTZ = LocalZonedTimestampType
    TIMESTAMP_WITH_LOCAL_TIME_ZONE = LocalZonedTimestampType
    ARRAY = ArrayType
    LIST_VIEW = ListViewType
    MULTISET = MultisetType
    MAP = MapType
    MAP_VIEW = MapViewType
    ROW = RowType
    FIELD = RowField
    INTERVAL = IntervalType
    SECOND = partial(Resolution, "SECOND")
    MINUTE = partial(Resolution, "MINUTE")
    HOUR = partial(Resolution, "HOUR")
    DAY = partial(Resolution, "DAY")
    MONTH = partial(Resolution, "MONTH")
    YEAR = partial(Resolution, "YEAR")
