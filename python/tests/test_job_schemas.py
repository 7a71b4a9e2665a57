import json
import pickle
import runpy
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from transom._job import schemas, verdicts
from transom.row import Row
from transom.types import Types

FOLDER = Path(__file__).parent / "testdata" / "schemas"
RECORDER = runpy.run_path(str(FOLDER / "cases.py"))


@pytest.fixture(autouse=True)
def no_refusals(monkeypatch):
    monkeypatch.setattr(verdicts, "_refusals", {})


def as_in_a_worker(function):
    return pickle.loads(pickle.dumps(function))


def read(schema, message):
    decoding = schema._decoding()
    values = as_in_a_worker(decoding.decode)(message.decode() if decoding.format == "text" else message)
    return next(iter(values), None)


def write(schema, value):
    message = as_in_a_worker(schema._encoding(Types.PICKLED_BYTE_ARRAY()).encode)(value)
    return message.encode() if isinstance(message, str) else message


def test_rows_are_read_and_written_as_flink_does():
    cases, answers = list(RECORDER["cases"]()), json.loads((FOLDER / "answers.json").read_text())
    assert len(cases) == len(answers)
    differences = []
    for case, flinks in zip(cases, answers):
        ours = RECORDER["answer"](schemas, Types, read, write, case)
        if isinstance(flinks, list) and flinks[1] is None:  # Flink writes fewer types as CSV.
            ours[1] = None
        if ours != flinks:
            differences.append((case, ours, flinks))
    assert differences == []


def test_values_have_their_declared_form():
    inner = Types.ROW_NAMED(["day"], [Types.SQL_DATE()])
    row = Types.ROW_NAMED("fdtr", [Types.FLOAT(), Types.BIG_DEC(), Types.SQL_TIMESTAMP(), inner])
    schema = schemas.JsonRowDeserializationSchema.builder().type_info(row).build()
    message = b'{"f": 0.1, "d": 0.1, "t": "2024-03-01T09:08:07.5Z", "r": {"day": "2024-03-02"}}'
    assert read(schema, message) == Row(
        f=0.10000000149011612, d=Decimal("0.1"), t=datetime(2024, 3, 1, 9, 8, 7, 500000), r=Row(day=date(2024, 3, 2))
    )


def test_a_json_schema_gives_flinks_type():
    properties = {
        "n": {"$ref": "#/definitions/n"},
        "i": {"type": ["integer", "null"]},
        "t": {"type": "string", "format": "date-time"},
        "b": {"type": "string", "contentEncoding": "base64"},
        "l": {"type": "array", "items": {"type": "boolean"}},
        "p": {"type": "array", "items": [{"type": "string"}, {"type": "string", "format": "date"}]},
        "o": {"oneOf": [{"type": "null"}, {"type": "object", "properties": {"s": {"type": "string"}}}]},
    }
    text = json.dumps({"type": "object", "definitions": {"n": {"type": "number"}}, "properties": properties})
    schema = schemas.JsonRowDeserializationSchema.builder().json_schema(text).build()
    assert schema._decoding().type.get_field_types() == [
        Types.BIG_DEC(),
        Types.BIG_DEC(),
        Types.SQL_TIMESTAMP(),
        Types.PRIMITIVE_ARRAY(Types.BYTE()),
        Types.OBJECT_ARRAY(Types.BOOLEAN()),
        Types.ROW([Types.STRING(), Types.SQL_DATE()]),
        Types.ROW_NAMED(["s"], [Types.STRING()]),
    ]


@pytest.mark.parametrize(
    ("charset", "message"), [("ISO-8859-1", b"\xe9a"), ("UTF-16", b"\xfe\xff\0\xe9\0a"), ("UTF-16LE", b"\xe9\0a\0")]
)
def test_charsets(charset, message):
    schema = schemas.SimpleStringSchema(charset)
    assert (read(schema, message), write(schema, "éa")) == ("éa", message)


def test_a_bad_message_or_value_is_named():
    row = Types.ROW_NAMED(["n"], [Types.INT()])
    with pytest.raises(ValueError, match="'x' is not a whole number"):
        read(schemas.JsonRowDeserializationSchema.builder().type_info(row).build(), b'{"n": "x"}')
    with pytest.raises(TypeError, match="needs a Row of 1 fields, and got 'x'"):
        write(schemas.JsonRowSerializationSchema.builder().with_type_info(row).build(), "x")
    with pytest.raises(TypeError, match="writes text, and got 1"):
        write(schemas.SimpleStringSchema(), 1)
    with pytest.raises(TypeError, match="writes bytes, and got 1"):
        write(schemas.ByteArraySchema(), 1)


JSON_READER = schemas.JsonRowDeserializationSchema.builder


@pytest.mark.parametrize(
    ("call", "refusal"),
    [
        (lambda: schemas.SimpleStringSchema("x-none"), "the charset x-none"),
        (lambda: schemas.SimpleStringSchema()._encoding(Types.INT()), "cannot write a stream of Integer"),
        (lambda: schemas.DeserializationSchema()._decoding(), "convert in a map"),
        (lambda: JSON_READER().type_info(Types.STRING()).build(), "needs the type of a Row"),
        (lambda: JSON_READER().type_info(Types.ROW([Types.INSTANT()])).build(), "the type Instant"),
        (lambda: JSON_READER().json_schema('{"type": ["string", "number"]}').build(), "exactly one type"),
        (lambda: schemas.CsvRowSerializationSchema.Builder(Types.ROW([])).set_field_delimiter("||"), "one character"),
    ],
)
def test_refusals(call, refusal):
    call()
    (said,) = verdicts.refusals()
    assert refusal in said
