"""The mean on Bytewax. Usage: tumbling|session|hour FILE OUTPUT."""

import sys
from datetime import datetime, timedelta, timezone
from pathlib import Path

import bytewax.operators as op
from bytewax.connectors.files import FileSink, FileSource
from bytewax.dataflow import Dataflow
from bytewax.operators import windowing
from bytewax.testing import run_main

workload, source, target = sys.argv[1:]
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def parse(lines):
    rows = (line.split(",") for line in lines if line != "sensor,temp,ts")
    return [(sensor, (float(temp), EPOCH + timedelta(milliseconds=int(ts)))) for sensor, temp, ts in rows]


# A clock that stands still keeps the watermark to event time, and no wake-ups are asked for.
clock = windowing.EventClock(lambda row: row[1], timedelta(seconds=1), lambda: EPOCH, lambda _: None)
windower = {
    "tumbling": windowing.TumblingWindower(timedelta(seconds=5), EPOCH),
    "session": windowing.SessionWindower(timedelta(milliseconds=300)),
    "hour": windowing.TumblingWindower(timedelta(hours=1), EPOCH),
}[workload]
flow = Dataflow("mean")
rows = op.flat_map_batch("parse", op.input("read", flow, FileSource(source, batch_size=100_000)), parse)
sums = windowing.fold_window(
    "sum",
    rows,
    clock,
    windower,
    lambda: (0, 0),
    lambda acc, row: (acc[0] + row[0], acc[1] + 1),
    lambda a, b: (a[0] + b[0], a[1] + b[1]),
    ordered=False,
)
lines = op.map("mean", sums.down, lambda item: ("", f"{item[0]},{item[1][1][0] / item[1][1][1]}"))
op.output("write", lines, FileSink(Path(target)))
run_main(flow)
