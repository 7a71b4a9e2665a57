"""A usual job's own functions on Flink, with its fastest settings. Usage: process|thread MODULE FILE OUTPUT_DIR."""

import importlib
import sys

from pyflink.common import Configuration, Duration, Time, Types, WatermarkStrategy
from pyflink.common.serialization import Encoder
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.datastream.connectors.file_system import FileSink, FileSource, StreamFormat
from pyflink.datastream.window import TumblingEventTimeWindows

mode, module, path, output = sys.argv[1:]
job = importlib.import_module(module)

config = Configuration()
config.set_string("python.execution-mode", mode)
config.set_string("python.fn-execution.bundle.size", "100000")
config.set_string("python.state.cache-size", "100000")
config.set_string("pipeline.object-reuse", "true")
env = StreamExecutionEnvironment.get_execution_environment(config)
env.set_parallelism(1)
source = FileSource.for_record_stream_format(StreamFormat.text_line_format(), path).build()
watermarks = WatermarkStrategy.for_bounded_out_of_orderness(Duration.of_seconds(2))
(
    env.from_source(source, WatermarkStrategy.no_watermarks(), "orders")
    .map(job.parse)
    .filter(job.keep)
    .assign_timestamps_and_watermarks(watermarks.with_timestamp_assigner(job.Stamp()))
    .key_by(job.key)
    .window(TumblingEventTimeWindows.of(Time.milliseconds(job.WINDOW_MS)))
    .aggregate(job.Summary(), job.Report(), output_type=Types.STRING())
    .sink_to(FileSink.for_row_format(output, Encoder.simple_string_encoder()).build())
)
env.execute()
