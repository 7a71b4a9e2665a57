"""The DataStream API's way to declare a type: `Types`."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from functools import partial

from transom._base import Subscriptable, Value
from transom._shape import Declared, Shape, nested

__all__ = [
    "BasicArrayTypeInfo",
    "BasicType",
    "BasicTypeInfo",
    "DateTypeInfo",
    "ExternalTypeInfo",
    "InstantTypeInfo",
    "ListTypeInfo",
    "MapTypeInfo",
    "ObjectArrayTypeInfo",
    "PickledBytesTypeInfo",
    "PrimitiveArrayTypeInfo",
    "RowTypeInfo",
    "SqlTimeTypeInfo",
    "TimeTypeInfo",
    "TimestampTypeInfo",
    "TupleTypeInfo",
    "TypeInformation",
    "Types",
]


class TypeInformation(Declared, Value, Subscriptable):
    """A type made by `Types`."""


class BasicType(Enum):
    """The scalar types, by their Java names."""

    STRING = "String"
    BYTE = "Byte"
    BOOLEAN = "Boolean"
    SHORT = "Short"
    INT = "Integer"
    LONG = "Long"
    FLOAT = "Float"
    DOUBLE = "Double"
    CHAR = "Char"
    BIG_INT = "BigInteger"
    BIG_DEC = "BigDecimal"
    INSTANT = "Instant"


# BIG_DEC has no shape: it fixes no scale, so any Arrow decimal would round some of its values.
_BASIC_SHAPES = {
    BasicType.STRING: Shape("string"),
    BasicType.CHAR: Shape("string"),
    BasicType.BOOLEAN: Shape("bool"),
    BasicType.BYTE: Shape("int8"),
    BasicType.SHORT: Shape("int16"),
    BasicType.INT: Shape("int32"),
    BasicType.LONG: Shape("int64"),
    BasicType.BIG_INT: Shape("int64"),
    BasicType.FLOAT: Shape("float32"),
    BasicType.DOUBLE: Shape("float64"),
    BasicType.INSTANT: Shape("timestamp_ltz", precision=9),
}


def _basic(basic_type: BasicType) -> TypeInformation:
    return InstantTypeInfo(basic_type) if basic_type is BasicType.INSTANT else BasicTypeInfo(basic_type)


class BasicTypeInfo(TypeInformation):
    STRING_TYPE_INFO = staticmethod(partial(_basic, BasicType.STRING))
    BYTE_TYPE_INFO = staticmethod(partial(_basic, BasicType.BYTE))
    BOOLEAN_TYPE_INFO = staticmethod(partial(_basic, BasicType.BOOLEAN))
    SHORT_TYPE_INFO = staticmethod(partial(_basic, BasicType.SHORT))
    INT_TYPE_INFO = staticmethod(partial(_basic, BasicType.INT))
    LONG_TYPE_INFO = staticmethod(partial(_basic, BasicType.LONG))
    FLOAT_TYPE_INFO = staticmethod(partial(_basic, BasicType.FLOAT))
    DOUBLE_TYPE_INFO = staticmethod(partial(_basic, BasicType.DOUBLE))
    CHAR_TYPE_INFO = staticmethod(partial(_basic, BasicType.CHAR))
    BIG_INT_TYPE_INFO = staticmethod(partial(_basic, BasicType.BIG_INT))
    BIG_DEC_TYPE_INFO = staticmethod(partial(_basic, BasicType.BIG_DEC))
    INSTANT_TYPE_INFO = staticmethod(partial(_basic, BasicType.INSTANT))

    def __init__(self, basic_type: BasicType) -> None:
        self._basic_type = basic_type

    def _shape(self) -> Shape | None:
        return _BASIC_SHAPES.get(self._basic_type)

    def __repr__(self) -> str:
        return self._basic_type.value


class InstantTypeInfo(BasicTypeInfo):
    pass


class PickledBytesTypeInfo(TypeInformation):
    pass


class DateTypeInfo(TypeInformation):
    def _shape(self) -> Shape:
        return Shape("date")


class TimeTypeInfo(TypeInformation):
    def _shape(self) -> Shape:
        return Shape("time", precision=6)


class TimestampTypeInfo(TypeInformation):
    def _shape(self) -> Shape:
        return Shape("timestamp", precision=6)


class SqlTimeTypeInfo(TypeInformation):
    DATE = DateTypeInfo
    TIME = TimeTypeInfo
    TIMESTAMP = TimestampTypeInfo


class _SequenceTypeInfo(TypeInformation):
    def __init__(self, element_type: TypeInformation) -> None:
        self.elem_type = element_type

    def _shape(self) -> Shape | None:
        return nested("list", [("element", self.elem_type)])


class ListTypeInfo(_SequenceTypeInfo):
    pass


class BasicArrayTypeInfo(_SequenceTypeInfo):
    pass


class ObjectArrayTypeInfo(_SequenceTypeInfo):
    pass


class PrimitiveArrayTypeInfo(_SequenceTypeInfo):
    def _shape(self) -> Shape | None:
        return Shape("binary") if self.elem_type == Types.BYTE() else super()._shape()


class MapTypeInfo(TypeInformation):
    def __init__(self, key_type_info: TypeInformation, value_type_info: TypeInformation) -> None:
        self._key_type_info = key_type_info
        self._value_type_info = value_type_info

    def _shape(self) -> Shape | None:
        return nested("map", [("key", self._key_type_info), ("value", self._value_type_info)])


class TupleTypeInfo(TypeInformation):
    def __init__(self, field_types: Iterable[TypeInformation]) -> None:
        self._field_types = list(field_types)

    def get_field_types(self) -> list[TypeInformation]:
        return self._field_types

    def _shape(self) -> Shape | None:
        return nested("tuple", [(f"f{i}", member) for i, member in enumerate(self._field_types)])


class RowTypeInfo(TypeInformation):
    def __init__(self, field_types: Iterable[TypeInformation], field_names: Iterable[str] | None = None) -> None:
        self._field_types = list(field_types)
        self._field_names = list(field_names or (f"f{i}" for i in range(len(self._field_types))))

    def get_field_types(self) -> list[TypeInformation]:
        return self._field_types

    def get_field_names(self) -> list[str]:
        return self._field_names

    def get_field_index(self, field_name: str) -> int:
        return self._field_names.index(field_name) if field_name in self._field_names else -1

    def _shape(self) -> Shape | None:
        if len(self._field_names) != len(self._field_types):
            raise ValueError(f"a row type has the names {self._field_names} for the types {self._field_types}")
        return nested("row", zip(self._field_names, self._field_types))


class ExternalTypeInfo(TypeInformation):
    def __init__(self, type_info: TypeInformation) -> None:
        self._type_info = type_info

    def _shape(self) -> Shape | None:
        return self._type_info._shape()


class Types:
    """Makes types: `Types.TUPLE([Types.STRING(), Types.LONG()])`."""

    STRING = BasicTypeInfo.STRING_TYPE_INFO
    BYTE = BasicTypeInfo.BYTE_TYPE_INFO
    BOOLEAN = BasicTypeInfo.BOOLEAN_TYPE_INFO
    SHORT = BasicTypeInfo.SHORT_TYPE_INFO
    INT = BasicTypeInfo.INT_TYPE_INFO
    LONG = BasicTypeInfo.LONG_TYPE_INFO
    FLOAT = BasicTypeInfo.FLOAT_TYPE_INFO
    DOUBLE = BasicTypeInfo.DOUBLE_TYPE_INFO
    CHAR = BasicTypeInfo.CHAR_TYPE_INFO
    BIG_INT = BasicTypeInfo.BIG_INT_TYPE_INFO
    BIG_DEC = BasicTypeInfo.BIG_DEC_TYPE_INFO
    INSTANT = BasicTypeInfo.INSTANT_TYPE_INFO
    SQL_DATE = DateTypeInfo
    SQL_TIME = TimeTypeInfo
    SQL_TIMESTAMP = TimestampTypeInfo
    PICKLED_BYTE_ARRAY = PickledBytesTypeInfo
    ROW = RowTypeInfo
    TUPLE = TupleTypeInfo
    PRIMITIVE_ARRAY = PrimitiveArrayTypeInfo
    BASIC_ARRAY = BasicArrayTypeInfo
    OBJECT_ARRAY = ObjectArrayTypeInfo
    MAP = MapTypeInfo

    @staticmethod
    def ROW_NAMED(field_names: Iterable[str], field_types: Iterable[TypeInformation]) -> RowTypeInfo:
        return RowTypeInfo(field_types, field_names)

    @staticmethod
    def LIST(element_type_info: TypeInformation) -> ListTypeInfo:
        return ListTypeInfo(element_type_info)
