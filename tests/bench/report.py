"""Writes the results as Markdown, with a chart."""

import os
import platform
import re
import subprocess
from pathlib import Path

from cases import BYTEWAX_ROWS, FLINK_ROWS, FLINK_SESSION_ROWS, ROWS
from kafka_cases import QUIX_ROWS
from measuring import Case
from targets import Target

CHARTED = {
    "built-in": "Transom, built-in avg",
    "DuckDB": "DuckDB, built-in avg",
    "tumbling": "Transom, Python class",
    "plain script": "Plain Python script",
    "Flink, built-in AVG": "Flink, built-in AVG",
    "Bytewax, tumbling": "Bytewax",
    "PyFlink thread, tumbling": "PyFlink, thread mode",
}

METHOD = f"""
`make bench` writes this page, in about twenty minutes, and `make bench-quick` prints the lines that need no peer.
The scripts are in `tests/bench`.

The input is {ROWS:,} sensor readings as CSV, on 1,000 keys, 10,000 to the second of event time and up to 500 ms out
of order. The job writes each sensor's mean temperature as JSON Lines, from an unchanged PyFlink class unless a line
says otherwise. Tumbling windows last 5 s, sliding ones 10 s every second, and sessions have a gap of 300 ms. Many
keys is one key for every five rows, in a window of an hour. The bare loop calls the class's `add` on lists in memory,
which is the limit of CPython. The plain script uses `csv` and a dict, with no watermarks.

Cases take turns, and each figure is a ratio of medians of whole processes. Outputs must agree within 1e-9. Memory is
the peak of the summed proportional set sizes of host and workers. Latency is at 100,000 rows a second on 1,000 keys,
from when the row that closes a window is due until each of its results. The times with panes include writing five
times the results of tumbling. The checkpoint pause and the two frames have rough limits, to show that their cost does
not follow the size of the state. The resume is of a built-in job that was stopped at the end of ten times the rows,
which the system has cached.

The slow peers run fewer rows and are net of start-up, which is the time of 1,000 rows; Transom's start-up counts.
PyFlink 2.1.0 runs {FLINK_ROWS:,} rows once, or {FLINK_SESSION_ROWS:,} for sessions, at parallelism 1 with bundles of
100,000, in thread mode, which is its fastest, or in process mode for sessions, where the others fail.
Flink's built-in runs all the rows once. Bytewax 0.21.1 runs {BYTEWAX_ROWS:,} rows once, with one worker
and batches of 100,000. PyFlink's sessions lose rows where they join, so that output is not compared. Only ratios carry
over to another machine, and one within the spread of its runs says little.

The Kafka cases run on Apache Kafka 4.1, which shares the same cores, from a full topic of 6 partitions to another. They
are exactly-once and keyed by the record's key, and Transom's time includes joining and leaving its group. Quix Streams
runs {QUIX_ROWS:,} rows, net of start-up. The consumer that only decodes is franz-go with `go-json-experiment/json`.
"""


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(targets: list[Target]) -> str:
    lines = ["| Measure | Result | Target | |", "| --- | ---: | ---: | --- |"]
    for t in targets:
        limit = f"{'at most' if t.at_most else 'at least'} {figure(t.limit)}{t.unit}"
        lines.append(f"| {t.name} | {figure(t.value)}{t.unit} | {limit} | {'met' if t.met else '**missed**'} |")
    return "\n".join(lines)


def runs(cases: dict[str, Case]) -> str:
    lines = []
    for name, case in cases.items():
        unit = "rows/s" if case.prints and case.value > 1000 else "s"
        spread = f"{figure(min(case.samples))} to {figure(max(case.samples))}, {len(case.samples)} runs"
        lines.append(f"{name:<27}{figure(case.value):>12} {unit:<7}({spread})")
    return "\n".join(lines)


def chart(cases: dict[str, Case]) -> str:
    rates = sorted(((cases[name].rate, label) for name, label in CHARTED.items()), reverse=True)
    parts = ['<text x="10" y="22" font-weight="bold">Tumbling mean, rows a second</text>']
    for i, (rate, label) in enumerate(rates):
        y = 40 + 28 * i
        width = max(1, 420 * rate / rates[0][0])
        colour = "#1f6feb" if "Transom" in label else "#999"
        parts.append(f'<text x="180" y="{y + 15}" text-anchor="end">{label}</text>')
        parts.append(f'<rect x="190" y="{y}" width="{width:.0f}" height="20" fill="{colour}"/>')
        parts.append(f'<text x="{width + 196:.0f}" y="{y + 15}">{float(f"{rate:.2g}"):,.0f}</text>')
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 245" font-family="sans-serif" font-size="14">'
    return "\n".join([opening, '<rect width="720" height="245" fill="white"/>', *parts, "</svg>\n"])


def write(path: Path, cases: dict[str, Case], targets: list[Target]) -> None:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1] or [platform.machine()]
    go = subprocess.check_output(["go", "env", "GOVERSION"], text=True).strip()
    machine = f"{os.cpu_count()} cores of {processor[0]}, Linux, {go}, Python {platform.python_version()}"
    path.with_suffix(".svg").write_text(chart(cases))
    path.write_text(
        f"# Performance\n\nMeasured on {machine}.\n\n![Rows a second]({path.stem}.svg)\n\n{table(targets)}\n\n"
        f"## Method\n{METHOD}\n## Medians and spreads\n\n```text\n{runs(cases)}\n```\n"
    )
