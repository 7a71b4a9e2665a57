"""The tumbling mean on Quix Streams, exactly once. Usage: ADDRESS INPUT OUTPUT STATE_DIR ROWS."""

import sys

from quixstreams import Application

address, source, target, state, rows = sys.argv[1:]
app = Application(
    broker_address=address,
    consumer_group=f"{target}-{rows}",
    processing_guarantee="exactly-once",
    auto_offset_reset="earliest",
    state_dir=state,
    loglevel="ERROR",
)
readings = app.dataframe(app.topic(source, key_deserializer="str", timestamp_extractor=lambda row, *_: row["ts"]))
read = 0


def count(_):
    global read
    read += 1
    if read == int(rows):
        app.stop()


windows = readings.update(count).tumbling_window(duration_ms=5000, grace_ms=1000)
sums = windows.reduce(lambda acc, row: [acc[0] + row["temp"], acc[1] + 1], lambda row: [row["temp"], 1]).final()
sums.apply(lambda w: {"avg": w["value"][0] / w["value"][1]}).to_topic(app.topic(target, key_serializer="str"))
app.run()
