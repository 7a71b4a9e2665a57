"""Copies the names in the CSV files that a folder gains, in capitals."""

from pyflink.common import Duration, Encoder, Types, WatermarkStrategy
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.datastream.connectors.file_system import FileSink, FileSource
from pyflink.datastream.formats.csv import CsvReaderFormat, CsvSchema

env = StreamExecutionEnvironment.get_execution_environment()
schema = CsvSchema.builder().add_string_column("name").set_use_header().build()
source = FileSource.for_record_stream_format(CsvReaderFormat.for_schema(schema), "in")
source.monitor_continuously(Duration.of_millis(10))
rows = env.from_source(source.build(), WatermarkStrategy.no_watermarks(), "names")
names = rows.map(lambda row: row.name.upper(), Types.STRING())
names.sink_to(FileSink.for_row_format("out", Encoder.simple_string_encoder()).build())
env.execute()
