"""The targets, each worked out from the figures of its cases."""

from collections.abc import Callable
from dataclasses import dataclass

from commands import ROWS
from results import Result

Results = dict[str, Result]


@dataclass
class Target:
    name: str
    cases: tuple[str, ...]
    # It gets the results of those cases.
    work_out: Callable[..., float]
    # With no limit, the line only reports.
    limit: "float | None"
    at_most: bool = False
    unit: str = "x"


@dataclass
class Outcome:
    target: Target
    value: float
    verdict: str


def faster(name: str, ours: str, theirs: str, limit: "float | None") -> Target:
    return Target(name, (ours, theirs), lambda a, b: a.rate / b.rate, limit)


def longer(name: str, ours: str, base: str, limit: float) -> Target:
    return Target(name, (ours, base), lambda a, b: a.value / b.value, limit, at_most=True)


def to_built_in(name: str, workload: str) -> Target:
    def net(ours: Result, our_start: Result, base: Result, base_start: Result) -> float:
        return (ours.value - our_start.value) / (base.value - base_start.value)

    cases = f"{workload}, compiled", "start-up, compiled", f"{workload}, built-in", "start-up, built-in"
    return Target(f"Time of {name}, to the built-in's, net of start-up", cases, net, 1.5, True)


def to_bare_loop(name: str, ours: str, rate: Callable[[Result], float], limit: float) -> Target:
    return Target(name, (ours, "bare loop"), lambda a, bare: rate(a) / bare.value, limit)


def delay(name: str, case: str, limit: float) -> Target:
    return Target(name, (case,), lambda a: 1000 * a.value, limit, True, " ms")


def memory(name: str, case: str, limit: float) -> Target:
    return Target(name, (case,), lambda a: a.megabytes, limit, True, " MB")


def growth(name: str, large: str, small: str) -> Target:
    return Target(name, (large, small), lambda a, b: a.megabytes / b.megabytes, 1.3, True)


SECTIONS = {
    "The usual job": [
        faster("Orders, which compiles, against the plain loop", "orders", "orders, plain loop", 5),
        faster("The same with `--no-compile`", "orders, --no-compile", "orders, plain loop", 1.25),
        faster("Baskets, which does not compile, against the plain loop", "baskets", "baskets, plain loop", 1.25),
        faster("The same with `--parallelism 1`", "baskets, --parallelism=1", "baskets, plain loop", 0.9),
        faster("Orders, against PyFlink", "orders", "PyFlink, orders", None),
        faster("The same with `--no-compile`", "orders, --no-compile", "PyFlink, orders", None),
        faster("Baskets, against PyFlink", "baskets", "PyFlink, baskets", None),
        longer("Time when every order falls back, to `--no-compile`", "huge orders", "huge orders, --no-compile", 1.2),
    ],
    "The usual job as a whole script": [
        longer("Time of orders, to `transom run`, with one worker", "orders as a script, 1", "orders as flags, 1", 1.1),
        longer("The same with two", "orders as a script, 2", "orders as flags, 2", 1.1),
        longer("Time of baskets, with one worker", "baskets as a script, 1", "baskets as flags, 1", 1.1),
        longer("The same with two", "baskets as a script, 2", "baskets as flags, 2", 1.1),
        delay("A job of ten rows", "script of ten rows", 1500),
    ],
    "A compiled aggregate": [
        faster("Tumbling, against DuckDB's built-in", "tumbling, compiled", "DuckDB", 1),
        to_built_in("sessions", "session"),
        to_built_in("many keys", "many keys"),
        to_built_in("a changelog", "changelog"),
        to_built_in("a bounded OVER", "OVER 10"),
        faster("Sliding with no panes, against `--no-compile`", "sliding, compiled", "sliding", 3),
        longer("Time when every sum falls back, to `--no-compile`", "huge sums", "huge sums, --no-compile", 1.2),
        delay("99th percentile of latency", "latency, compiled", 10),
        delay("99th percentile of a live read", "read latency, compiled", 10),
        memory("Memory, many keys", "many keys, compiled", 400),
        memory("Memory, fifty pipelines in a pool of two workers", "fifty pipelines, compiled", 300),
    ],
    "A trigger in Python that is called for every row": [
        faster("Against the window's own rule, over a built-in", "trigger, Python", "built-in, beside timers", None),
    ],
    "A process function that resets a timer on every row": [
        faster("In Go, against tumbling with a built-in", "timers, Go", "built-in, beside timers", 0.34),
        faster("In Python, against PyFlink", "timers, Python", "PyFlink, timers", 20),
        memory("Memory for a million timers on 1,000 keys, in Go", "a million timers, 1,000 keys, Go", 300),
        memory("The same in Python", "a million timers, 1,000 keys, Python", 300),
        memory("Memory for a million keys with a timer each, in Go", "a million timers, a key each, Go", 300),
        memory("The same in Python", "a million timers, a key each, Python", 300),
    ],
    "With `--no-compile`, and built-ins": [
        faster("Tumbling, against a plain script", "tumbling", "plain script", 4),
        faster("Tumbling, against PyFlink", "tumbling", "PyFlink, tumbling", 200),
        faster("Tumbling, against Flink's built-in AVG", "tumbling", "Flink, built-in AVG", 8),
        faster("Tumbling, against Bytewax", "tumbling", "Bytewax, tumbling", 10),
        faster("Session, against PyFlink", "session", "PyFlink, session", 100),
        faster("Session, against Bytewax", "session", "Bytewax, session", 5),
        faster("Many keys, against PyFlink", "many keys", "PyFlink, hour", 100),
        faster("Many keys, against Bytewax", "many keys", "Bytewax, hour", 5),
        faster("Built-in avg, against DuckDB", "built-in", "DuckDB", 1),
        faster("Kafka to Kafka, against Quix Streams", "Kafka", "Kafka, Quix Streams", 10),
        faster("Kafka to Kafka, against a consumer that only decodes", "Kafka", "Kafka, decoding only", 0.5),
        faster(
            "Two processes, against one, on an add of 20 µs", "Kafka, slow, 2 processes", "Kafka, slow, 1 process", 1.6
        ),
        to_bare_loop("In memory, against the bare loop", "in memory", lambda a: a.value, 0.65),
        to_bare_loop("In memory and vectorised, against the bare loop", "in memory, vectorised", lambda a: a.value, 2),
        to_bare_loop(
            "Sliding with no panes, adds against the bare loop", "sliding", lambda a: 10 * ROWS / a.value, 0.5
        ),
        faster("Two workers, against one, on an add of 20 µs", "slow add, 2 workers", "slow add, 1 worker", 1.8),
        faster("Default settings, against one worker, on the same", "slow add, by default", "slow add, 1 worker", 1.5),
        faster("Changelog, against tumbling", "changelog", "tumbling", 0.2),
        faster("Bounded OVER, against tumbling", "OVER 10", "tumbling", 0.2),
        longer("Time of a Go function, to the built-in's", "Go function, embedded", "built-in, embedded", 1.3),
        longer("Time with panes, to tumbling, Python", "sliding, panes", "tumbling", 2),
        longer("Time with panes, to tumbling, built-in", "sliding, built-in", "built-in", 2),
        longer("Time of windowed SQL, to the same run", "tumbling, SQL", "tumbling", 1.1),
        longer("Time of a frame of 1,000 rows, to one of 10", "OVER 1,000", "OVER 10", 1.3),
        longer("The same with a built-in", "OVER 1,000, built-in", "OVER 10, built-in", 1.3),
        longer("Time of a sum of decimals, to one of floats", "sum of decimals", "sum of floats", 2),
        longer("Time from JSON Lines, to CSV", "tumbling, JSON Lines", "tumbling", 2),
        longer("Time from Parquet, to CSV", "tumbling, Parquet", "tumbling", 1),
        longer("Time with worker recovery, to without", "tumbling", "tumbling, --no-recovery", 1.05),
        longer("Time with a checkpoint each second, to none", "tumbling, checkpoints", "tumbling", 1.1),
        longer("Time to resume at the end of a file, to cksum", "resume, ten times", "cksum, ten times", 1.5),
        longer("Time of ten times the rows", "tumbling, ten times", "tumbling", 11),
        longer("Time of ten times the rows in a list accumulator", "list", "list, a tenth", 11),
        longer("Start-up, to importing the worker's packages", "start-up", "imports", 1.5),
        delay("99th percentile of latency", "latency", 10),
        delay("99th percentile of a live read", "read latency", 10),
        longer("Time with 100 live reads a second, to none", "read", "unread", 1.05),
        delay("Longest gap in results when a worker is killed", "replacement", 1000),
        delay("Checkpoint pause, 1,000 of a million keys changed", "checkpoint pause", 50),
        memory("Memory, tumbling", "tumbling", 300),
        memory("Memory, many keys", "many keys", 600),
        memory("Memory, fifty pipelines in a pool of two workers", "fifty pipelines", 300),
        growth("Memory for ten times the rows", "tumbling, ten times", "tumbling"),
        growth("Memory for ten times the fresh keys and rejected rows", "fresh keys", "fresh keys, a tenth"),
        growth("Memory for five times the lag", "Kafka", "Kafka, a fifth"),
    ],
}


def outcomes(results: Results) -> dict[str, list[Outcome]]:
    """Each section's lines, without those whose cases have not been run."""
    return {
        section: [_judge(target, results) for target in targets if set(target.cases) <= set(results)]
        for section, targets in SECTIONS.items()
    }


def _judge(target: Target, results: Results) -> Outcome:
    sides = [results[name] for name in target.cases]
    value = target.work_out(*sides)
    if target.limit is None:
        return Outcome(target, value, "")
    is_met = value <= target.limit if target.at_most else value >= target.limit
    return Outcome(target, value, "met" if is_met else "**missed**")
