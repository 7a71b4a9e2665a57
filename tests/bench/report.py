"""Writes the results as Markdown, with a chart."""

import os
import platform
import re
import subprocess
from pathlib import Path

from cases import HUGE_ORDER_ROWS, ORDER_ROWS
from commands import ROWS
from kafka_cases import QUIX_ROWS
from peer_cases import BYTEWAX_ROWS, FLINK_ORDER_ROWS, FLINK_ROWS, FLINK_SESSION_ROWS
from targets import Outcome, Results, outcomes

CHARTS = {
    "The usual job (orders), rows a second": {
        "orders": "Transom, compiled",
        "orders, --no-compile": "Transom, --no-compile",
        "orders, plain loop": "Plain Python loop",
        "PyFlink, orders": "PyFlink",
    },
    "One that does not compile (baskets)": {
        "baskets": "Transom",
        "baskets, plain loop": "Plain Python loop",
        "PyFlink, baskets": "PyFlink",
    },
    "The mean of one column": {
        "tumbling, compiled": "Transom, compiled class",
        "tumbling": "Transom, --no-compile",
        "DuckDB": "DuckDB, built-in avg",
        "plain script": "Plain Python script",
        "Flink, built-in AVG": "Flink, built-in AVG",
        "Bytewax, tumbling": "Bytewax",
        "PyFlink, tumbling": "PyFlink",
    },
}

METHOD = f"""
`make bench` writes this page in about half an hour, and `make bench-quick` prints the lines that need no peer.
`tests/bench/run.py --help` says how to run a part.

**The usual job** parses {ORDER_ROWS:,} lines of JSON, filters them, takes the time and the key, aggregates by the
minute and formats the result, each step in Python and with default settings. [Orders](../tests/bench/orders_job.py)
keeps a few numbers. [Baskets](../tests/bench/baskets_job.py) has a dataclass, a library call, a set and a list. The
plain loop calls the same functions with no engine, no watermarks and no [shortcut](row-functions.md) in `json.loads`.
The orders that fall back are {HUGE_ORDER_ROWS:,} with quantities past 64 bits.
As a whole script, the same files run under `transom job`. A piece is measured on its own, so compare times
only within one.

**The other lines** take each sensor's mean from {ROWS:,} readings in CSV, on 1,000 keys, 10,000 to the second and up to
500 ms out of order. Tumbling windows last 5 s, sliding ones 10 s every second, and sessions have a gap of 300 ms. Many
keys is one key for every five rows, in a window of an hour. The sums that fall back pass 64 bits at each window's
second row. The bare loop calls `add` on lists in memory, and the plain script uses `csv` and a dict. Panes write five
times the results of tumbling. The resume is of a built-in job stopped at the end of ten times the rows, in the cache.

**Process functions** are those of [silence.py](../tests/bench/silence.py) and their twins in Go, on the same readings.
The million timers are all set before the first fires, and the peak includes their firing. Live reads come 100 a
second, for one key each. The fifty pipelines run at once in one program.

**Figures** are ratios of medians of whole processes, whose two sides take turns: five runs, or as many as the list
below says. Peers and compiled code must give the same reports, and means within 1e-9. Start-up is the time of ten rows.
Memory is the peak of the summed proportional set sizes of host and workers. Latency is at 100,000 rows a second, from
when the row that closes a window is due until each of its results. Ratios carry over to another machine better than
times do, but those against PyFlink can differ threefold.

**Slow peers** run once, on fewer rows and net of their time for 1,000 rows; Transom's start-up counts. PyFlink 2.1.0
runs {FLINK_ORDER_ROWS:,} orders or {FLINK_ROWS:,} readings at parallelism 1, with bundles of 100,000, in thread mode,
which is its fastest. Its sessions need process mode, run {FLINK_SESSION_ROWS:,} rows, and lose some, so they are not
compared. Flink's built-in runs all the rows, and Bytewax 0.21.1 runs {BYTEWAX_ROWS:,} with one worker and batches of
100,000.

**Kafka** 4.1 shares the same cores. Jobs go from a full topic of 6 partitions to another, exactly once, and Transom's
time includes joining and leaving its group. Quix Streams runs {QUIX_ROWS:,} rows. The consumer that only decodes is
franz-go with `go-json-experiment/json`.
"""


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(sections: dict[str, list[Outcome]]) -> str:
    head = "| Measure | Result | Target | |\n| --- | ---: | ---: | --- |"
    return "\n\n".join(
        "\n".join([f"## {section}\n", head, *map(_row, lines)]) for section, lines in sections.items() if lines
    )


def _row(outcome: Outcome) -> str:
    target = outcome.target
    bound = "at most" if target.at_most else "at least"
    limit = "" if target.limit is None else f"{bound} {figure(target.limit)}{target.unit}"
    return f"| {target.name} | {figure(outcome.value)}{target.unit} | {limit} | {outcome.verdict} |"


def runs(results: Results) -> str:
    lines = []
    for name, result in results.items():
        samples = result.samples
        if samples:
            spread = f"{figure(min(samples))} to {figure(max(samples))}, {len(samples)} runs"
            lines.append(f"{name:<27}{figure(result.value):>12} {result.unit:<7}({spread if samples[1:] else '1 run'})")
    return "\n".join(lines)


def chart(results: Results) -> str:
    """Each group of bars has a scale of its own."""
    parts = []
    y = 0
    for title, labels in CHARTS.items():
        rates = sorted(((results[name].rate, label) for name, label in labels.items()), reverse=True)
        parts.append(f'<text x="10" y="{y + 24}" font-weight="bold">{title}</text>')
        y += 36
        for rate, label in rates:
            width = max(1, 420 * rate / rates[0][0])
            colour = "#1f6feb" if "Transom" in label else "#999"
            parts.append(f'<text x="190" y="{y + 15}" text-anchor="end">{label}</text>')
            parts.append(f'<rect x="200" y="{y}" width="{width:.0f}" height="20" fill="{colour}"/>')
            parts.append(f'<text x="{width + 206:.0f}" y="{y + 15}">{float(f"{rate:.2g}"):,.0f}</text>')
            y += 26
    height = y + 8
    style = 'font-family="sans-serif" font-size="14"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {height}" {style}>'
    return "\n".join([opening, f'<rect width="720" height="{height}" fill="white"/>', *parts, "</svg>\n"])


def write(path: Path, results: Results) -> None:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1] or [platform.machine()]
    go = subprocess.check_output(["go", "env", "GOVERSION"], text=True).strip()
    machine = f"{os.cpu_count()} cores of {processor[0]}, Linux, {go}, Python {platform.python_version()}"
    path.with_suffix(".svg").write_text(chart(results))
    path.write_text(
        f"# Performance\n\nMeasured on {machine}.\n\n![Rows a second]({path.stem}.svg)\n\n"
        f"{table(outcomes(results))}\n\n## Method\n{METHOD}\n## Medians and spreads\n\n```text\n{runs(results)}\n```\n"
    )
