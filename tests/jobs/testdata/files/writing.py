"""Prints the files that FileSink makes of many values. writing.txt is its sorted output on PyFlink 2.1.0."""

import os
import re
from decimal import Decimal
from pathlib import Path

from pyflink.common import Encoder, Row, Types
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.datastream.connectors.file_system import (
    BucketAssigner,
    FileSink,
    OutputFileConfig,
    RollingPolicy,
    StreamingFileSink,
)
from pyflink.datastream.formats.csv import CsvBulkWriters, CsvSchema
from pyflink.table import DataTypes

env = StreamExecutionEnvironment.get_execution_environment()
env.set_parallelism(1)


def lines(case, charset="UTF-8"):
    return FileSink.for_row_format(os.path.abspath(f"out/{case}"), Encoder.simple_string_encoder(charset))


def csv(case, builder):
    return FileSink.for_bulk_format(os.path.abspath(f"out/{case}"), CsvBulkWriters.for_schema(builder.build())).build()


def pair():
    return CsvSchema.builder().add_string_column("a").add_string_column("b")


words = env.from_collection(["é€", "", "three", "four", "five"], Types.STRING())
words.sink_to(lines("plain").build())
words.sink_to(lines("latin", "ISO-8859-1").with_bucket_assigner(BucketAssigner.base_path_bucket_assigner()).build())
names = OutputFileConfig.builder().with_part_prefix("words").with_part_suffix(".txt").build()
buckets = BucketAssigner.date_time_bucket_assigner("'year='yyyy/MM_dd", "+05:30")
small = RollingPolicy.default_rolling_policy(part_size=6)
words.sink_to(
    lines("rolled").with_output_file_config(names).with_bucket_assigner(buckets).with_rolling_policy(small).build()
)
env.from_collection([("a", 1.25e7)], Types.TUPLE([Types.STRING(), Types.DOUBLE()])).sink_to(lines("tuples").build())
assert StreamingFileSink.for_row_format("unused", Encoder.simple_string_encoder()).with_rolling_policy(small).build()

kinds = [Types.STRING(), Types.LONG(), Types.DOUBLE(), Types.FLOAT(), Types.BIG_DEC(), Types.BOOLEAN()]
rows = env.from_collection(
    [
        Row("a", 1, 1.5, 0.1, Decimal("1.5"), True, ["x", "y"]),
        Row(None, None, None, None, None, None, None),
        Row("", -2, 1.25e7, 1e10, Decimal("100"), False, []),
        Row("z", 0, float("nan"), 1.0, Decimal("1.005"), False, ["a b", None]),
        Row("z", 0, 1e-5, 1.0, Decimal("12345"), False, ["a", None]),
    ],
    Types.ROW_NAMED(list("sndfmbl"), [*kinds, Types.OBJECT_ARRAY(Types.STRING())]),
)
rows.sink_to(lines("rows").build())
typed = CsvSchema.builder().add_string_column("the s").add_number_column("n").add_number_column("d", DataTypes.DOUBLE())
typed.add_number_column("f", DataTypes.FLOAT()).add_number_column("m", DataTypes.DECIMAL(6, 2))
typed.add_boolean_column("b").add_array_column("l").set_use_header().set_null_value("NA")
rows.sink_to(csv("typed", typed))

texts = ["a b", "a,b", 'a"b', "a\nb", "a-b.c", "#a", "é", "x" * 24, "x" * 25, "a\\b", "a|b", "a'b", "a^b", ""]
pairs = env.from_collection([Row(text, "z") for text in texts], Types.ROW_NAMED(["a", "b"], [Types.STRING()] * 2))
pairs.sink_to(csv("commas", pair()))
pairs.sink_to(csv("bars", pair().set_column_separator("|").set_line_separator("\r\n").set_quote_char("'")))
pairs.sink_to(csv("tabs", pair().set_column_separator("\t").set_allow_comments().set_escape_char("^")))
pairs.sink_to(csv("bare", pair().disable_quote_char()))
env.execute()

for path in Path("out").rglob("*"):
    if path.is_file():
        name = re.sub(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "UUID", str(path))
        print(re.sub(r"\d\d", "NN", name), path.read_bytes())
