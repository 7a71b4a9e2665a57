"""Messages that go through a deserialization schema, and then through serialization schemas.

With PyFlink installed, `TZ=UTC python cases.py` records what Flink makes of them in answers.json.
"""

import json
from pathlib import Path

NUMBERS = [
    *["1", "-0", "1.9", "-1.9", "1.0", "1.50", "0.1", "1e2", "1.25e7", "1e-4", "300", "70000", "3000000000", "3e9"],
    *["9223372036854775808", "1e400", "123456789.123456789", "16777217", "NaN", "true", "null", "[1]", '{"a":1}', '""'],
    *['"12"', '" 12 "', '"+12"', '"1.50"', '"1_0"', '"1E+3"', '"2.5f"', '"NaN"', '"-Infinity"', '"inf"', '"TRUE"'],
    *['"x"', '"100"', '"0.000000120"'],
]
TEXTS = [r'"é\u0001\u001f\u007f\n\t\"\\/"', '"😀"', '"a,b"', '"a b"', '"a;b"', '"#a"', '"a#"', '"a-b.c"', '"a+b"']
TEXTS += [f'"{"x" * 24}"', f'"{"x" * 25}"', '{"a": [1.0, 1e10, "é😀", null], "b": {}}', '"a\nb"']
TIMES = [
    *["2024-03-01", "2024-3-1", "2024-02-30", "20240301", "09:08:07", "9:8:7", "09:08:07Z", "09:08:07.5Z", "09:08Z"],
    *["09:08:07.000Z", "2024-03-01T09:08:07Z", "2024-03-01T09:08:07.120Z", "2024-03-01T09:08:07.123456Z"],
    *["2024-03-01T09:08:07", "2024-03-01 09:08:07", "2024-03-01 09:08:07.120", "2024-03-01T09:08:07+00:00"],
    *["2024-03-01T09:08:07+01:00", "2024-03-01T09:08:00Z", "2024-03-01 9:8:7", "1709284087000"],
]
LISTS = ["[1,2]", "[]", "[1,null]", '["3",4.5]', '[1,"x"]', "1", '{"a":1}', "null"]
SCALARS = ["STRING", "BOOLEAN", "BYTE", "SHORT", "INT", "LONG", "FLOAT", "DOUBLE", "BIG_INT", "BIG_DEC"]
PAIR = "ROW_NAMED(['a', 'b'], [INT(), STRING()])"
JSON_FIELDS = {
    **{f"{name}()": NUMBERS for name in SCALARS},
    "STRING()": NUMBERS + TEXTS,
    # Java 17 writes some floats with a digit that they do not need, which later ones do not.
    "FLOAT()": [number for number in NUMBERS if number != "123456789.123456789"],
    "CHAR()": ['"a"', '"ab"'],
    **{f"SQL_{name}()": [f'"{time}"' for time in TIMES] for name in ["DATE", "TIME", "TIMESTAMP"]},
    **{f"{name}(INT())": LISTS for name in ["BASIC_ARRAY", "OBJECT_ARRAY", "PRIMITIVE_ARRAY"]},
    "LIST(INT())": LISTS[:3],
    "LIST(STRING())": ['["a","b"]'],
    "BASIC_ARRAY(STRING())": ['["a,b","c d","e;f","g\\"",null,""]', '["a","b"]'],
    "PRIMITIVE_ARRAY(DOUBLE())": ["[1,2.5e10]"],
    "PRIMITIVE_ARRAY(BYTE())": ['"AAEC/w=="', '"AAEC"', '""', '"A"', "1"],
    "MAP(STRING(), DOUBLE())": ['{"a":1,"b":null}', "{}", '{"a":"x"}', "[1]"],
    "MAP(INT(), STRING())": ['{"1":2}', '{"x":2}'],
    "MAP(STRING(), SQL_TIMESTAMP())": ['{"a":"2024-03-01T09:08:07.120Z"}'],
    PAIR: ['{"b":"x","a":1,"c":2}', '{"a":1}', '{"a":"x","b":"y"}', "{}", "[1]", "null"],
    f"OBJECT_ARRAY({PAIR})": ['[{"a":1,"b":"x"},null]'],
}
JSON_MESSAGES = ['{"a":1,"b":"x"}', '{"a":1}', '{"a":null,"b":null}', '{"a":"x","b":1}', '{"a":1,"a":2,"b":""}']
JSON_MESSAGES += ["", " ", "null", "[]", "1", "{", ' {"a":1,"b":"x"} tail', "{'a':1}", '\ufeff{"a":1,"b":"x"}']
CSV_NUMBERS = ["1", " 1 ", "", "1.50", "1e2", "300", "3000000000", "true", "True", "x", '"7"', "null", "NaN"]
CSV_FIELDS = {
    **{f"{name}()": CSV_NUMBERS for name in SCALARS},
    **{f"SQL_{name}()": TIMES for name in ["DATE", "TIME", "TIMESTAMP"]},
    "BASIC_ARRAY(INT())": ["1;2", "1", "", "1;;2", "1;", '"1;2"', "1;x"],
    "BASIC_ARRAY(STRING())": ["a; b;", "", ";"],
    "PRIMITIVE_ARRAY(BYTE())": ["AAEC/w==", ""],
    PAIR: ["1;x", "1", "", "1;x;y"],
}
CSV_MESSAGES = [
    *["1,x", "1,x\n", "1,x\r\n2,y", "1,", "1", "1,x,", "1,x,y", "1,x,,", "", "\n", "\n1,x", '1,"a,""b""\nc"', '1, "x"'],
    *['1,"x" ', '1,"x"y', '1,x"y', '1,"x', "1, x ", "#c\n1,x", "#c", "1|'a|b'", r"1,a\,b\n", r'1,"a\"b"', "n/a,n/a"],
    *['1,"n/a"', "1,é", "x,y"],
]
CSV_READERS = [
    {},
    {"set_ignore_parse_errors": [True]},
    {"set_allow_comments": [True]},
    {"set_field_delimiter": ["|"], "set_quote_character": ["'"]},
    {"set_escape_character": ["\\"]},
    {"set_null_literal": ["n/a"]},
]
CSV_WRITERS = [
    {"set_field_delimiter": ["|"], "set_line_delimiter": ["\r\n"], "set_array_element_delimiter": ["::"]},
    {"set_field_delimiter": ["\t"], "set_quote_character": ["'"], "set_line_delimiter": [""]},
    {"set_field_delimiter": [";"], "set_null_literal": ["n/a"]},
    {"disable_quote_character": []},
    {"set_escape_character": ["\\"]},
]


def around(field):
    return f"ROW_NAMED(['v', 'z'], [{field}, INT()])"


def cases():
    """Each has a format, a type, the calls of the reader's builder, a message, and those of a CSV writer's."""
    for field, values in JSON_FIELDS.items():
        for value in values:
            yield "json", around(field), {}, f'{{"v":{value},"z":0}}', {}
    for calls in [{}, {"fail_on_missing_field": []}, {"ignore_parse_errors": []}]:
        for message in JSON_MESSAGES:
            yield "json", PAIR, calls, message, {}
    for value in LISTS:
        yield "json", around("BASIC_ARRAY(INT())"), {"ignore_parse_errors": []}, f'{{"v":{value}}}', {}
    for calls in CSV_WRITERS:
        for value in [*TEXTS, "null", '"a|b"', '"it\'s"', '"a~"']:
            yield "json", around("STRING()"), {}, f'{{"v":{value}}}', calls
        yield "json", around("BASIC_ARRAY(STRING())"), {}, '{"v":["a",null,"b"]}', calls
    for field, values in CSV_FIELDS.items():
        for value in values:
            yield "csv", around(field), {}, f"{value},0", {}
    for calls in CSV_READERS:
        for message in CSV_MESSAGES:
            yield "csv", PAIR, calls, message, {}
    yield "csv", around("BASIC_ARRAY(INT())"), {"set_array_element_delimiter": ["::"]}, "1::2,0", {}
    yield "csv", around("BASIC_ARRAY(INT())"), {"set_null_literal": ["n/a"]}, "1;n/a,0", {}


def declared(types, text):
    return eval(text, {name: getattr(types, name) for name in dir(types) if name.isupper()})


def built(builder, calls):
    for name, args in calls.items():
        builder = getattr(builder, name)(*args)
    return builder.build()


def answer(schemas, types, read, write, case):
    """The row as JSON and as CSV, with None for a step that fails. `read` and `write` apply a schema."""
    form, type_text, reader_calls, message, writer_calls = case
    row_type = declared(types, type_text)
    if form == "json":
        reader = schemas.JsonRowDeserializationSchema.builder().type_info(row_type)
    else:
        reader = schemas.CsvRowDeserializationSchema.Builder(row_type)
    try:
        row = read(built(reader, reader_calls), message.encode())
    except Exception:
        return "fails"
    if row is None:
        return "no row"
    texts = []
    for writer in [
        lambda: schemas.JsonRowSerializationSchema.builder().with_type_info(row_type).build(),
        lambda: built(schemas.CsvRowSerializationSchema.Builder(row_type), writer_calls),
    ]:
        try:
            texts.append(bytes(write(writer(), row)).decode())
        except Exception:
            texts.append(None)
    return texts


def record():
    from types import SimpleNamespace

    from pyflink.common import Types
    from pyflink.datastream.formats import csv as csv_formats
    from pyflink.datastream.formats import json as json_formats

    def read(schema, message):
        schema._j_deserialization_schema.open(None)
        return schema._j_deserialization_schema.deserialize(message)

    def write(schema, row):
        schema._j_serialization_schema.open(None)
        return schema._j_serialization_schema.serialize(row)

    schemas = SimpleNamespace(**{**vars(csv_formats), **vars(json_formats)})
    lines = [json.dumps(answer(schemas, Types, read, write, case)) for case in cases()]
    Path(__file__).with_name("answers.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    record()
