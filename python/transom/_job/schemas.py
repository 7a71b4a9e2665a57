"""PyFlink's serialization schemas, which say what a Kafka record's bytes mean."""

from __future__ import annotations

import codecs
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from transom._job import verdicts
from transom._job.csvrows import CsvDecoder, CsvEncoder, Dialect
from transom._job.javavalues import BYTES, UnsupportedType
from transom._job.jsonreading import JsonDecoder
from transom._job.jsontypes import type_of
from transom._job.jsonwriting import JsonEncoder
from transom._typeinfo import PickledBytesTypeInfo, RowTypeInfo, TypeInformation, Types

__all__ = [
    "ByteArraySchema",
    "CsvRowDeserializationSchema",
    "CsvRowSerializationSchema",
    "DeserializationSchema",
    "JsonRowDeserializationSchema",
    "JsonRowSerializationSchema",
    "SerializationSchema",
    "SimpleStringSchema",
]

_Coder = TypeVar("_Coder")
_Builder = TypeVar("_Builder", bound="_CsvBuilder")


@dataclass
class Decoding:
    # A message is "text" or "bytes".
    format: str
    type: TypeInformation
    # Without one, the message is the value.
    decode: Callable[[Any], Iterable[Any]] | None = None


@dataclass
class Encoding:
    # That of a message, which is text or bytes.
    type: TypeInformation
    # Without one, the value is the message.
    encode: Callable[[Any], Any] | None = None


def _refuse_subclass(schema: object) -> None:
    instead = "use SimpleStringSchema or ByteArraySchema, and convert in a map"
    verdicts.refuse(f"the schema {type(schema).__name__}", instead)


class DeserializationSchema:
    def __init__(self, j_deserialization_schema: object = None) -> None:
        pass

    def _decoding(self) -> Decoding:
        _refuse_subclass(self)
        return Decoding("bytes", BYTES)


class SerializationSchema:
    def __init__(self, j_serialization_schema: object = None) -> None:
        pass

    def _encoding(self, values: TypeInformation) -> Encoding:
        _refuse_subclass(self)
        return Encoding(BYTES)


def _check_stream(schema: object, values: TypeInformation, fits: bool, needed: str) -> None:
    """The values of a stream with no type are checked one by one."""
    if not fits and not isinstance(values, PickledBytesTypeInfo):
        verdicts.object_to(f"{type(schema).__name__} cannot write a stream of {values}; first map it to {needed}")


@dataclass
class _TextDecoder:
    charset: str

    def __call__(self, message: bytes) -> tuple[str]:
        charset = self.charset
        if charset == "utf-16" and not message.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)):
            charset = "utf-16-be"
        return (message.decode(charset, "replace"),)


@dataclass
class _TextEncoder:
    charset: str

    def __call__(self, value: object) -> bytes | None:
        if value is None:
            return None
        if not isinstance(value, str):
            raise TypeError(f"SimpleStringSchema writes text, and got {value!r}; first map it to a str")
        if self.charset == "utf-16" and value:  # Java's is big-endian on any machine.
            return codecs.BOM_UTF16_BE + value.encode("utf-16-be", "replace")
        return value.encode(self.charset, "replace") if value else b""


class SimpleStringSchema(SerializationSchema, DeserializationSchema):
    def __init__(self, charset: str = "UTF-8") -> None:
        self._charset = "utf-8"
        try:
            self._charset = codecs.lookup(charset).name
        except LookupError:
            verdicts.refuse(f"the charset {charset}", "use ByteArraySchema, and convert in a map")

    def _decoding(self) -> Decoding:
        if self._charset == "utf-8":
            return Decoding("text", Types.STRING())
        return Decoding("bytes", Types.STRING(), _TextDecoder(self._charset))

    def _encoding(self, values: TypeInformation) -> Encoding:
        is_text = values == Types.STRING()
        _check_stream(self, values, is_text, "Types.STRING()")
        if is_text and self._charset == "utf-8":
            return Encoding(values)
        return Encoding(BYTES, _TextEncoder(self._charset))


class _BytesEncoder:
    def __call__(self, value: object) -> bytes | None:
        if value is None:
            return None
        if not isinstance(value, (bytes, bytearray)):
            raise TypeError(f"ByteArraySchema writes bytes, and got {value!r}; first map it to bytes")
        return bytes(value)


class ByteArraySchema(SerializationSchema, DeserializationSchema):
    def _decoding(self) -> Decoding:
        return Decoding("bytes", BYTES)

    def _encoding(self, values: TypeInformation) -> Encoding:
        _check_stream(self, values, values == BYTES, "Types.PRIMITIVE_ARRAY(Types.BYTE())")
        return Encoding(BYTES, None if values == BYTES else _BytesEncoder())


def _coder(make: Callable[..., _Coder], row: object, *settings: object) -> _Coder | None:
    """Return None once a mistake is recorded."""
    if not isinstance(row, RowTypeInfo):
        verdicts.object_to(f"a row schema needs the type of a Row, and has {row}; give it Types.ROW_NAMED(...)")
        return None
    try:
        return make(row, *settings)
    except UnsupportedType as unsupported:
        verdicts.refuse(
            f"the type {unsupported} at its place in a row schema", "use Types.STRING(), and convert in a map"
        )
        return None


class _RowReader(DeserializationSchema):
    def __init__(self, row: TypeInformation | None, decode: Callable[[str], Iterable[Any]] | None) -> None:
        self._row = row or Types.STRING()
        self._decode = decode

    def _decoding(self) -> Decoding:
        return Decoding("text", self._row, self._decode)


class _RowWriter(SerializationSchema):
    def __init__(self, encode: Callable[[Any], str] | None) -> None:
        self._encode = encode

    def _encoding(self, values: TypeInformation) -> Encoding:
        _check_stream(self, values, isinstance(values, RowTypeInfo), "a Row, with the schema's type as output_type")
        return Encoding(Types.STRING(), self._encode)


class JsonRowDeserializationSchema(_RowReader):
    @staticmethod
    def builder() -> JsonRowDeserializationSchema.Builder:
        return JsonRowDeserializationSchema.Builder()

    class Builder:
        def __init__(self) -> None:
            self._row: TypeInformation | None = None
            self._needs_fields = False
            self._ignores_errors = False

        def type_info(self, type_info: TypeInformation) -> JsonRowDeserializationSchema.Builder:
            self._row = type_info
            return self

        def json_schema(self, json_schema: str) -> JsonRowDeserializationSchema.Builder:
            try:
                root = json.loads(json_schema)
                self._row = type_of(root, root)
            except (ValueError, RecursionError) as error:
                verdicts.object_to(f"the JSON schema gives no type: {error}")
                self._row = Types.ROW([])
            return self

        def fail_on_missing_field(self) -> JsonRowDeserializationSchema.Builder:
            self._needs_fields = True
            return self

        def ignore_parse_errors(self) -> JsonRowDeserializationSchema.Builder:
            self._ignores_errors = True
            return self

        def build(self) -> JsonRowDeserializationSchema:
            if self._needs_fields and self._ignores_errors:
                verdicts.object_to("fail_on_missing_field and ignore_parse_errors contradict each other; keep one")
            decode = _coder(JsonDecoder, self._row, self._needs_fields, self._ignores_errors)
            return JsonRowDeserializationSchema(self._row, decode)


class JsonRowSerializationSchema(_RowWriter):
    @staticmethod
    def builder() -> JsonRowSerializationSchema.Builder:
        return JsonRowSerializationSchema.Builder()

    class Builder:
        def __init__(self) -> None:
            self._row: TypeInformation | None = None

        def with_type_info(self, type_info: TypeInformation) -> JsonRowSerializationSchema.Builder:
            self._row = type_info
            return self

        def build(self) -> JsonRowSerializationSchema:
            return JsonRowSerializationSchema(_coder(JsonEncoder, self._row))


class _CsvBuilder:
    def __init__(self, type_info: TypeInformation) -> None:
        self._row = type_info
        self._dialect = Dialect()

    def _with(self: _Builder, **changes: Any) -> _Builder:
        self._dialect = replace(self._dialect, **changes)
        return self

    def _with_character(self: _Builder, name: str, character: str) -> _Builder:
        if len(character) == 1:
            return self._with(**{name: character})
        verdicts.object_to(f"the {name} of a CSV row schema must be one character, and is {character!r}")
        return self

    def set_array_element_delimiter(self: _Builder, delimiter: str) -> _Builder:
        return self._with(element_delimiter=delimiter or Dialect.element_delimiter)

    def set_quote_character(self: _Builder, c: str) -> _Builder:
        return self._with_character("quote", c)

    def set_escape_character(self: _Builder, c: str) -> _Builder:
        return self._with_character("escape", c)


class CsvRowDeserializationSchema(_RowReader):
    class Builder(_CsvBuilder):
        def set_field_delimiter(self, delimiter: str) -> CsvRowDeserializationSchema.Builder:
            return self._with_character("delimiter", delimiter)

        def set_allow_comments(self, allow_comments: bool) -> CsvRowDeserializationSchema.Builder:
            return self._with(allows_comments=allow_comments)

        def set_null_literal(self, null_literal: str) -> CsvRowDeserializationSchema.Builder:
            return self._with(null=null_literal)

        def set_ignore_parse_errors(self, ignore_parse_errors: bool) -> CsvRowDeserializationSchema.Builder:
            return self._with(ignores_errors=ignore_parse_errors)

        def build(self) -> CsvRowDeserializationSchema:
            return CsvRowDeserializationSchema(self._row, _coder(CsvDecoder, self._row, self._dialect))


class CsvRowSerializationSchema(_RowWriter):
    class Builder(_CsvBuilder):
        def set_field_delimiter(self, c: str) -> CsvRowSerializationSchema.Builder:
            return self._with_character("delimiter", c)

        def set_line_delimiter(self, delimiter: str) -> CsvRowSerializationSchema.Builder:
            return self._with(line_delimiter=delimiter)

        def disable_quote_character(self) -> CsvRowSerializationSchema.Builder:
            return self._with(quote="")

        def set_null_literal(self, s: str) -> CsvRowSerializationSchema.Builder:
            return self._with(null=s)

        def build(self) -> CsvRowSerializationSchema:
            return CsvRowSerializationSchema(_coder(CsvEncoder, self._row, self._dialect))
