"""Joins the seconds in the files that a folder gains, by windows of ten."""

from pathlib import Path

from pyflink.common import Duration, Encoder, Time, Types, WatermarkStrategy
from pyflink.common.watermark_strategy import TimestampAssigner
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.datastream.connectors.file_system import FileSink, FileSource, StreamFormat
from pyflink.datastream.window import TumblingEventTimeWindows


class Seconds(TimestampAssigner):
    def extract_timestamp(self, value, record_timestamp):
        return int(value) * 1000


env = StreamExecutionEnvironment.get_execution_environment()
source = FileSource.for_record_stream_format(StreamFormat.text_line_format(), Path("in"))
source.monitor_continuously(Duration.of_millis(10))
lines = env.from_source(source.build(), WatermarkStrategy.no_watermarks(), "seconds")
timed = lines.assign_timestamps_and_watermarks(
    WatermarkStrategy.for_monotonous_timestamps().with_timestamp_assigner(Seconds())
)
windows = timed.key_by(lambda line: 0).window(TumblingEventTimeWindows.of(Time.seconds(10)))
joined = windows.reduce(lambda a, b: f"{a}+{b}", output_type=Types.STRING())
joined.sink_to(FileSink.for_row_format("out", Encoder.simple_string_encoder()).build())
env.execute()
