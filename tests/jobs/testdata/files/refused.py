"""Asks the file connectors for what they do not have."""

from pyflink.common import Encoder, WatermarkStrategy
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.datastream.connectors.file_system import BucketAssigner, FileSink, FileSource
from pyflink.datastream.formats.csv import CsvSchema
from pyflink.datastream.formats.parquet import ParquetBulkWriters, ParquetColumnarRowInputFormat
from pyflink.table import DataTypes

env = StreamExecutionEnvironment.get_execution_environment()
CsvSchema.builder().add_number_column("day", DataTypes.DATE()).set_any_property_name("rest")
source = FileSource.for_bulk_file_format(ParquetColumnarRowInputFormat(DataTypes.ROW([])), "in").build()
rows = env.from_source(source, WatermarkStrategy.no_watermarks(), "rows")
rows.sink_to(FileSink.for_bulk_format("out", ParquetBulkWriters.for_row_type(DataTypes.ROW([]))).build())
sink = FileSink.for_row_format("s3://bucket/out", Encoder.simple_string_encoder())
rows.sink_to(sink.with_bucket_assigner(BucketAssigner.date_time_bucket_assigner("yyyy-ww")).build())
env.execute()
