"""The targets, each worked out from the cases of one run."""

from collections.abc import Iterator
from dataclasses import dataclass

from cases import FLINK_MODES, ROWS
from measuring import Case


@dataclass
class Target:
    name: str
    value: float
    limit: float
    at_most: bool = False
    unit: str = "x"

    @property
    def met(self) -> bool:
        return self.value <= self.limit if self.at_most else self.value >= self.limit


def targets(cases: dict[str, Case], megabytes: dict[str, float]) -> Iterator[Target]:
    def faster(name: str, ours: str, theirs: str, limit: float) -> Iterator[Target]:
        if theirs in cases:
            yield Target(name, cases[ours].rate / cases[theirs].rate, limit)

    def longer(name: str, ours: str, base: str, limit: float) -> Target:
        return Target(name, cases[ours].value / cases[base].value, limit, at_most=True)

    def pyflink(workload: str) -> str:
        return f"PyFlink {FLINK_MODES[workload]}, {workload}"

    yield from faster("Tumbling, against a plain script", "tumbling", "plain script", 4)
    yield from faster("Tumbling, against PyFlink", "tumbling", pyflink("tumbling"), 200)
    yield from faster("Tumbling, against Flink's built-in AVG", "tumbling", "Flink, built-in AVG", 8)
    yield from faster("Tumbling, against Bytewax", "tumbling", "Bytewax, tumbling", 10)
    for ours, workload in (("session", "session"), ("many keys", "hour")):
        yield from faster(f"{ours.capitalize()}, against PyFlink", ours, pyflink(workload), 100)
        yield from faster(f"{ours.capitalize()}, against Bytewax", ours, f"Bytewax, {workload}", 5)
    yield from faster("Built-in avg, against DuckDB", "built-in", "DuckDB", 1)
    yield from faster("Kafka to Kafka, against Quix Streams", "Kafka", "Kafka, Quix Streams", 10)
    yield from faster("Kafka to Kafka, against a consumer that only decodes", "Kafka", "Kafka, decoding only", 0.5)
    yield from faster(
        "Two processes, against one, on an add of 20 µs", "Kafka, slow, 2 processes", "Kafka, slow, 1 process", 1.6
    )
    bare = cases["bare loop"].value
    yield Target("In memory, against the bare loop", cases["in memory"].value / bare, 0.65)
    yield Target("In memory and vectorised, against the bare loop", cases["in memory, vectorised"].value / bare, 2)
    yield Target("Sliding with no panes, adds against the bare loop", 10 * ROWS / cases["sliding"].value / bare, 0.5)
    yield from faster("Two workers, against one, on an add of 20 µs", "slow add, 2 workers", "slow add, 1 worker", 1.8)
    yield from faster("Changelog, against tumbling", "changelog", "tumbling", 0.2)
    yield from faster("Bounded OVER, against tumbling", "OVER 10", "tumbling", 0.2)
    yield longer("Time of a Go function, to the built-in's", "Go function, embedded", "built-in, embedded", 1.3)
    yield longer("Time with panes, to tumbling, Python", "sliding, panes", "tumbling", 2)
    yield longer("Time with panes, to tumbling, built-in", "sliding, built-in", "built-in", 2)
    yield longer("Time of windowed SQL, to the same run", "tumbling, SQL", "tumbling", 1.1)
    yield longer("Time of a frame of 1,000 rows, to one of 10", "OVER 1,000", "OVER 10", 1.3)
    yield longer("The same with a built-in", "OVER 1,000, built-in", "OVER 10, built-in", 1.3)
    yield longer("Time of a sum of decimals, to one of floats", "sum of decimals", "sum of floats", 2)
    yield longer("Time from JSON Lines, to CSV", "tumbling, JSON Lines", "tumbling", 2)
    yield longer("Time from Parquet, to CSV", "tumbling, Parquet", "tumbling", 1)
    yield longer("Time with worker recovery, to without", "tumbling", "tumbling, --no-recovery", 1.05)
    yield longer("Time with a checkpoint each second, to none", "tumbling, checkpoints", "tumbling", 1.1)
    yield longer("Time to resume at the end of a file, to cksum", "resume, ten times", "cksum, ten times", 1.5)
    yield longer("Time of ten times the rows", "tumbling, ten times", "tumbling", 11)
    yield longer("Time of ten times the rows in a list accumulator", "list", "list, a tenth", 11)
    yield longer("Start-up, to importing the worker's packages", "start-up", "imports", 1.5)
    yield Target("99th percentile of latency", 1000 * cases["latency"].value, 10, True, " ms")
    yield Target("Longest gap in results when a worker is killed", 1000 * cases["replacement"].value, 1000, True, " ms")
    pause = 1000 * cases["checkpoint pause"].value
    yield Target("Checkpoint pause, 1,000 of a million keys changed", pause, 50, True, " ms")
    yield Target("Memory, tumbling", megabytes["tumbling"], 300, True, " MB")
    yield Target("Memory, many keys", megabytes["many keys"], 600, True, " MB")
    yield Target("Memory for ten times the rows", megabytes["tumbling, ten times"] / megabytes["tumbling"], 1.3, True)
    fresh = megabytes["fresh keys"] / megabytes["fresh keys, a tenth"]
    yield Target("Memory for ten times the fresh keys and rejected rows", fresh, 1.3, True)
    if "Kafka" in megabytes:
        yield Target("Memory for five times the lag", megabytes["Kafka"] / megabytes["Kafka, a fifth"], 1.3, True)
