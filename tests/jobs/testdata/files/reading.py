"""Prints what FileSource makes of many files. reading.txt is its sorted output on PyFlink 2.1.0."""

import gzip
import os
from pathlib import Path

from pyflink.common import Types, WatermarkStrategy
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.datastream.connectors.file_system import FileSource, StreamFormat
from pyflink.datastream.formats.csv import CsvReaderFormat, CsvSchema
from pyflink.table import DataTypes

env = StreamExecutionEnvironment.get_execution_environment()
env.set_parallelism(1)


def read(case, stream_format, files, *paths):
    Path(case).mkdir()
    for name, content in files.items():
        path = Path(case, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    source = FileSource.for_record_stream_format(stream_format, *(paths or [os.path.abspath(case)])).build()
    values = env.from_source(source, WatermarkStrategy.no_watermarks(), case)
    values.map(lambda value: f"{case} {value!a}", Types.STRING()).print()


def csv(case, builder, *texts, null=None):
    if null is not None:
        builder.set_null_value(null)
    read(case, CsvReaderFormat.for_schema(builder.build()), {f"{n}.csv": text for n, text in enumerate(texts)})


def pair():
    return CsvSchema.builder().add_string_column("a").add_string_column("b")


lines = StreamFormat.text_line_format
read("breaks", lines(), {"a": b"\xef\xbb\xbfa\r\n\n \nb\rc\r\r\nd\xe9e", "empty": ""})
folder = {"a.parquet": "1", "city=Leeds/b": "2\n", "~c": "3", "d.gz": gzip.compress(b"4\n5")}
read("folder", lines(), {**folder, ".e": "6", "_f": "7", "_y=1/g": "8", ".h/i": "9"})
literal = os.path.abspath("paths/[a]*")
read("paths", lines(), {"[a]*": "1", "a": "2", "b%20": "3"}, literal, "file://" + os.path.abspath("paths/b%20"))
read("none", lines(), {})
read("utf16", lines("UTF-16"), {"little": "\ufeffa\nb".encode("utf-16-le"), "big": "c\né".encode("utf-16-be")})
read("latin", lines("latin1"), {"a": b"\x80\xe9"})

csv(
    "quotes",
    pair(),
    'x,\n,\nx,y,\n x , y \n "x" , "y" \n"x" ,"y" \nx"z,y"\n#x,null\n',
    '\ufeff"a""b","c\r\nd"\r\ne,f\rg,h',
    "",
)
csv("header", pair().set_use_header(), "b,a\n1,2\n", '"q\n"\n3,4\n', "a,b", "")
csv("skip", pair().set_use_header().set_strict_headers().set_skip_first_data_row(), '"a",b\n"1\n2,3\n')
csv("comments", pair().set_allow_comments().set_use_header(), '#c\na,b\n #d\n\n  z,#w\n#"e\nq,r\n#f')
csv("escapes", pair().set_escape_char("\\"), 'x\\,y,"a\\"b"\nx\\ny\\t\\0\\q,\\\\\nx\\\ny,z\n\\"x,y\n')
csv("bare", pair().disable_quote_char().set_column_separator("\t"), '"x\ty"\n\tz\n')
csv("marks", pair().set_quote_char("'").set_column_separator("§"), "'x§y'§\"é\"\n")
csv("single", CsvSchema.builder().add_string_column("a"), "x\n\ny\n")
numbers = CsvSchema.builder().add_number_column("long").add_number_column("byte", DataTypes.TINYINT())
numbers.add_number_column("double", DataTypes.DOUBLE()).add_number_column("float", DataTypes.FLOAT())
numbers.add_number_column("decimal", DataTypes.DECIMAL(5, 2)).add_boolean_column("flag")
csv(
    "numbers",
    numbers,
    '9223372036854775807,-128,1,0.1,1,true\n +1 ,"007", .5 ,1e50,1.005, TRUE \n',
    "-0,1,NaN,-Infinity,1234.5,1\n,,,,,\n1,1,1.5d,5.,-1e2,yes\n1,1,1e999,1f,999.995,false\n",
    null="",
)
arrays = CsvSchema.builder().add_array_column("texts").add_array_column("ints", "", DataTypes.INT())
arrays.set_array_element_separator("::").add_array_column("decimals", "|", DataTypes.DECIMAL(4, 1))
csv("arrays", arrays, 'a;;b;,1:: 2,1|NA\n,,\n" a ;NA",NA,0.25\n', null="NA")
env.execute()
