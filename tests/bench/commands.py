"""The benchmark's programs, and the ways to run Transom on the readings."""

import subprocess
import sys
from pathlib import Path

from measuring import HERE, OUTPUT, STATE, WORK, Case
from workload import readings

ROWS = 5_000_000
TRANSOM = WORK / "transom"
EMBEDDED = WORK / "embedded"
AVERAGE = "average.py:Average"
TABLE_AVERAGE = "variants.py:TableAverage"
NO_COMPILE = "--no-compile"
WINDOWS = {"tumbling": "tumbling:5s", "session": "session:300ms", "hour": "tumbling:1h", "sliding": "sliding:10s/1s"}


def environment(name: str, *packages: str) -> Path:
    python = WORK / name / "bin" / "python"
    if not (WORK / name / "ready").exists():
        subprocess.check_call([sys.executable, "-m", "venv", WORK / name])
        subprocess.check_call([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *packages])
        (WORK / name / "ready").touch()
    return python


def worker_python() -> Path:
    return environment("worker", "cloudpickle", "grpcio", "numpy", "protobuf", "pyarrow")


def build() -> None:
    programs = "./embedded", "./broker", "./pooled", "../../cmd/transom"
    subprocess.check_call(["go", "build", "-o", f"{WORK}/", *programs], cwd=HERE)


def data(workload: str, rows: int) -> Path:
    return readings(rows, rows // 5 if workload == "hour" else 1000)


def derived(name: str, query: str) -> Path:
    if not (WORK / name).exists():
        subprocess.check_call([TRANSOM, "sql", query, f"--table=t={readings(ROWS)}", "-o", WORK / name])
    return WORK / name


def windowed(workload: str, function: str, *more: object, rows: int = ROWS, path: "Path | None" = None) -> Case:
    """A run whose output is not compared."""
    flags = ["--key=sensor", "--time=ts", "--out-of-order=1s", f"--window={WINDOWS[workload]}", "-o", OUTPUT]
    return Case([TRANSOM, "run", path or data(workload, rows), *flags, f"--agg=avg={function}(temp)", *more], rows)


def built_in(workload: str, rows: int = ROWS) -> Case:
    return windowed(workload, "avg", rows=rows)


def mean(workload: str, function: str, *more: object, rows: int = ROWS, path: "Path | None" = None) -> Case:
    """A run that must agree with the built-in."""
    case = windowed(workload, function, *more, rows=rows, path=path)
    case.like = built_in(workload, rows)
    return case


def sql(query: str, function: str, *more: str) -> Case:
    """In the query, {mean} stands for the function, which is AVG or a Python class that must agree with AVG."""
    flags = [f"--table=t={readings(ROWS)}", "--time=ts", "--out-of-order=1s", "-o", OUTPUT, *more]
    if function == "AVG":
        return Case([TRANSOM, "sql", query.format(mean="AVG"), *flags], ROWS)
    answer = sql(query, "AVG", *(flag for flag in more if flag != NO_COMPILE))
    return Case([TRANSOM, "sql", query.format(mean="mean"), *flags, f"--udf=mean={function}"], ROWS, answer)


def changelog(function: str, *more: str) -> Case:
    return sql("SELECT sensor, {mean}(temp) AS avg FROM t GROUP BY sensor", function, "--changelog", *more)


def frame(rows: int, function: str, *more: str) -> Case:
    over = f"PARTITION BY sensor ORDER BY ts ROWS {rows - 1} PRECEDING"
    return sql(f"SELECT {{mean}}(temp) OVER ({over}) AS avg FROM t", function, *more)


def embedded(job: str, target: str = "", *flags: str, prints: str = "", runs: "int | None" = None) -> Case:
    answer = built_in("tumbling") if job in ("function", "built-in", "memory", "read", "unread") else None
    command: list[object] = [EMBEDDED, *flags, job, readings(ROWS), STATE if job == "pause" else OUTPUT, target]
    return Case(command, ROWS, answer, prints=prints, runs=runs)
