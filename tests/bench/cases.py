"""What the benchmark runs."""

import subprocess
import sys
from pathlib import Path

import resuming
from measuring import HERE, OUTPUT, STATE, WORK, Case
from workload import readings

ROWS = 5_000_000
FLINK_ROWS = 300_000
FLINK_SESSION_ROWS = 20_000
BYTEWAX_ROWS = 1_000_000
TRANSOM = WORK / "transom"
EMBEDDED = WORK / "embedded"
AVERAGE = "average.py:Average"
WINDOWS = {"tumbling": "tumbling:5s", "session": "session:300ms", "hour": "tumbling:1h", "sliding": "sliding:10s/1s"}
# The fastest mode that works: thread mode and the Table API fail where sessions join.
FLINK_MODES = {"tumbling": "thread", "session": "process", "hour": "thread"}


def environment(name: str, *packages: str) -> Path:
    python = WORK / name / "bin" / "python"
    if not (WORK / name / "ready").exists():
        subprocess.check_call([sys.executable, "-m", "venv", WORK / name])
        subprocess.check_call([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *packages])
        (WORK / name / "ready").touch()
    return python


def build() -> None:
    subprocess.check_call(["go", "build", "-o", f"{WORK}/", "./embedded", "./broker", "../../cmd/transom"], cwd=HERE)


def data(workload: str, rows: int) -> Path:
    return readings(rows, rows // 5 if workload == "hour" else 1000)


def derived(name: str, query: str) -> Path:
    if not (WORK / name).exists():
        subprocess.check_call([TRANSOM, "sql", query, f"--table=t={readings(ROWS)}", "-o", WORK / name])
    return WORK / name


def transom(
    workload: str, function: str = AVERAGE, *more: object, rows: int = ROWS, path: "Path | None" = None
) -> Case:
    flags = ["--key=sensor", "--time=ts", "--out-of-order=1s", f"--window={WINDOWS[workload]}", "-o", OUTPUT]
    command = [TRANSOM, "run", path or data(workload, rows), *flags, f"--agg=avg={function}(temp)", *more]
    return Case(command, rows, f"{workload} {rows}")


def sql(query: str, *more: str, function: str = "variants.py:TableAverage", answer: str = "") -> Case:
    flags = [f"--table=t={readings(ROWS)}", "--time=ts", "--out-of-order=1s", f"--udf=mean={function}", "-o", OUTPUT]
    return Case([TRANSOM, "sql", query, *flags, *more], ROWS, answer)


def frame(rows: int, function: str = "mean") -> Case:
    over = f"PARTITION BY sensor ORDER BY ts ROWS {rows - 1} PRECEDING"
    return sql(f"SELECT {function}(temp) OVER ({over}) AS avg FROM t")


def summed(kind: str) -> Case:
    """The same readings in Parquet, as numbers of one SQL type."""
    query = f"SELECT sensor, CAST(temp AS {kind}) AS temp, ts FROM t"
    return apart(transom("tumbling", "sum", path=derived(f"{kind.split('(')[0].lower()}.parquet", query)))


def embedded(job: str, target: str = "", runs: int = 0) -> Case:
    answer = f"tumbling {ROWS}" if job in ("function", "built-in", "memory") else ""
    command: list[object] = [EMBEDDED, job, readings(ROWS), STATE if job == "pause" else OUTPUT, target]
    return Case(command, ROWS, answer, prints=bool(target), runs=runs)


def resumed(rows: int) -> Case:
    return Case([*resuming.job(TRANSOM, rows)], before=[sys.executable, "resuming.py", TRANSOM, rows])


def apart(case: Case) -> Case:
    """The case, with no output to compare."""
    case.answer = ""
    return case


def own_cases(python: Path) -> dict[str, Case]:
    tumble = (
        "FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '5' SECOND)) GROUP BY sensor, window_start, window_end"
    )
    windowed = f"SELECT sensor, window_start, window_end, mean(temp) AS avg {tumble}"
    tumbling = f"tumbling {ROWS}"
    return {
        "tumbling": transom("tumbling"),
        "tumbling, --no-recovery": transom("tumbling", AVERAGE, "--no-recovery"),
        "tumbling, checkpoints": transom("tumbling", AVERAGE, f"--checkpoint={STATE}", "--checkpoint-every=1s"),
        "tumbling, SQL": sql(windowed, function=AVERAGE, answer=tumbling),
        "tumbling, JSON Lines": transom("tumbling", path=derived("in.jsonl", "SELECT * FROM t")),
        "tumbling, Parquet": transom("tumbling", path=derived("in.parquet", "SELECT * FROM t")),
        "tumbling, ten times": apart(transom("tumbling", rows=ROWS * 10)),
        "resume, ten times": resumed(ROWS * 10),
        "cksum, ten times": Case(["cksum", readings(ROWS * 10)]),
        "plain script": Case([python, "peers/plain_script.py", readings(ROWS)], ROWS, tumbling),
        "bare loop": Case([python, "peers/bare_loop.py"], prints=True),
        "in memory": embedded("memory", AVERAGE),
        "in memory, vectorised": embedded("memory", "variants.py:Vectorised"),
        "built-in": transom("tumbling", "avg"),
        "built-in, embedded": embedded("built-in"),
        "sum of floats": summed("DOUBLE"),
        "sum of decimals": summed("DECIMAL(10, 2)"),
        "Go function, embedded": embedded("function"),
        "sliding": transom("sliding"),
        "sliding, panes": transom("sliding", "variants.py:Paned"),
        "sliding, built-in": transom("sliding", "avg"),
        "session": transom("session"),
        "many keys": transom("hour"),
        "slow add, 1 worker": transom("tumbling", "variants.py:Slow", "--parallelism=1", rows=ROWS // 10),
        "slow add, 2 workers": transom("tumbling", "variants.py:Slow", "--parallelism=2", rows=ROWS // 10),
        "list": apart(transom("hour", "variants.py:Listed", path=readings(ROWS))),
        "list, a tenth": apart(transom("hour", "variants.py:Listed", rows=ROWS // 10, path=readings(ROWS // 10))),
        "changelog": sql("SELECT sensor, mean(temp) AS avg FROM t GROUP BY sensor", "--changelog"),
        "OVER 10": frame(10),
        "OVER 1,000": frame(1000),
        "OVER 10, built-in": frame(10, "AVG"),
        "OVER 1,000, built-in": frame(1000, "AVG"),
        "start-up": transom("tumbling", rows=10),
        "imports": Case([python, "-c", "import cloudpickle, google.protobuf, grpc, numpy, pyarrow"]),
        "latency": embedded("latency", AVERAGE, runs=3),
        "replacement": embedded("replacement", "variants.py:WorkerId"),
        "checkpoint pause": embedded("pause", AVERAGE, runs=1),
    }


def peer_cases() -> dict[str, Case]:
    flink = environment("flink", "apache-flink==2.1.0", "setuptools<80")
    bytewax = environment("bytewax", "bytewax==0.21.1")

    def on_flink(mode: str, workload: str, rows: int) -> Case:
        def command(count: int) -> list[object]:
            # Flink starts its workers with the python on the path, and embeds one from PYTHONPATH.
            sites = next(flink.parent.parent.glob("lib/*/site-packages"))
            setting = ["sh", "-c", 'PATH="$0:$PATH" exec "$@"', flink.parent, "env", f"PYTHONPATH={sites}"]
            return [*setting, flink, "peers/flink_job.py", mode, workload, data(workload, count), OUTPUT]

        # PyFlink loses rows where sessions join, so its answer there is not compared.
        answer = "" if workload == "session" else f"{workload} {rows}"
        return Case(command(rows), rows, answer, start_up=command(1000), runs=1)

    cases = {
        "DuckDB": Case([environment("duckdb", "duckdb"), "peers/duckdb_job.py", readings(ROWS), OUTPUT], ROWS),
        "Flink, built-in AVG": on_flink("java", "tumbling", ROWS),
    }
    cases["DuckDB"].answer = f"tumbling {ROWS}"
    for workload in ("tumbling", "session", "hour"):
        mode = FLINK_MODES[workload]
        rows = FLINK_SESSION_ROWS if workload == "session" else FLINK_ROWS
        cases[f"PyFlink {mode}, {workload}"] = on_flink(mode, workload, rows)
        full, least = (
            [bytewax, "peers/bytewax_job.py", workload, data(workload, n), OUTPUT] for n in (BYTEWAX_ROWS, 1000)
        )
        cases[f"Bytewax, {workload}"] = Case(full, BYTEWAX_ROWS, f"{workload} {BYTEWAX_ROWS}", start_up=least, runs=1)
    return cases


def memory_cases() -> dict[str, Case]:
    """One-row windows on keys that never repeat, with every tenth row rejected."""
    cases = {}
    for name, rows in (("fresh keys, a tenth", 1_000_000), ("fresh keys", 10_000_000)):
        fresh = WORK / f"fresh-{rows}.csv"
        if not fresh.exists():
            lines = (f"k{i},{'x' if i % 10 == 9 else 1},{1_700_000_000_000 + i}\n" for i in range(rows))
            fresh.write_text("sensor,temp,ts\n" + "".join(lines))
        cases[name] = transom("tumbling", AVERAGE, "--schema=temp:float64", f"--rejected={WORK}/bad.csv", path=fresh)
    return cases
