"""The cases that need no broker and no other engine, in pieces. The two sides of a ratio are in one piece."""

import sys
from dataclasses import replace
from pathlib import Path

import resuming
from commands import (
    AVERAGE,
    EMBEDDED,
    NO_COMPILE,
    ROWS,
    TABLE_AVERAGE,
    TRANSOM,
    built_in,
    changelog,
    derived,
    embedded,
    frame,
    mean,
    sql,
    windowed,
    worker_python,
)
from measuring import OUTPUT, STATE, WORK, Case
from workload import fresh_keys, lone_keys, orders, readings

ORDER_ROWS = 2_000_000
HUGE_ORDER_ROWS = 1_000_000
TIMERS = 1_000_000


def plain_loop(job: str, rows: int) -> Case:
    return Case([worker_python(), "peers/plain_job.py", f"{job}_job.py", orders(rows)], rows, runs=5)


def usual_job(job: str, *more: str, rows: int = ORDER_ROWS, huge: bool = False) -> Case:
    file = f"{job}_job.py"
    flags = ["--format=text", f"--map={file}:parse", f"--filter={file}:keep", f"--time-fn={file}:Stamp"]
    flags += ["--out-of-order=2s", f"--key-fn={file}:key", "--window=tumbling:1m"]
    flags += [f"--agg=s={file}:Summary", f"--window-fn={file}:Report"]
    return Case([TRANSOM, "run", orders(rows, huge=huge), *flags, "-o", OUTPUT, *more], rows, runs=5)


def usual() -> dict[str, Case]:
    cases = {}
    for job, flag in (("orders", NO_COMPILE), ("baskets", "--parallelism=1")):
        plain = plain_loop(job, ORDER_ROWS)
        cases[f"{job}, plain loop"] = plain
        cases[job] = replace(usual_job(job), like=plain)
        cases[f"{job}, {flag}"] = replace(usual_job(job, flag), like=plain)
    return cases


def scripts() -> dict[str, Case]:
    def whole(job: str, rows: int, *flags: str) -> Case:
        return Case([TRANSOM, "job", *flags, f"{job}_job.py", orders(rows)], rows, runs=5)

    cases = {"script of ten rows": whole("orders", 10)}
    for job in ("orders", "baskets"):
        for workers in (1, 2):
            flags = cases[f"{job} as flags, {workers}"] = usual_job(job, f"--parallelism={workers}")
            script = whole(job, ORDER_ROWS, f"--parallelism={workers}")
            cases[f"{job} as a script, {workers}"] = replace(script, like=flags)
    return cases


def fallback() -> dict[str, Case]:
    huge = readings(ROWS, huge=True)
    sums = windowed("tumbling", AVERAGE, NO_COMPILE, path=huge)
    parsed = usual_job("orders", NO_COMPILE, rows=HUGE_ORDER_ROWS, huge=True)
    return {
        "huge sums, --no-compile": sums,
        "huge sums": replace(windowed("tumbling", AVERAGE, path=huge), like=sums),
        "huge orders, --no-compile": parsed,
        "huge orders": replace(usual_job("orders", rows=HUGE_ORDER_ROWS, huge=True), like=parsed),
    }


def built_ins() -> dict[str, Case]:
    def summed(kind: str) -> Case:
        query = f"SELECT sensor, CAST(temp AS {kind}) AS temp, ts FROM t"
        return windowed("tumbling", "sum", path=derived(f"{kind.split('(')[0].lower()}.parquet", query))

    stop_at_end = [sys.executable, "resuming.py", TRANSOM, ROWS * 10]
    return {
        "built-in": built_in("tumbling"),
        "tumbling, compiled": mean("tumbling", AVERAGE),
        "sliding, built-in": built_in("sliding"),
        "built-in, embedded": embedded("built-in"),
        "Go function, embedded": embedded("function"),
        "sum of floats": summed("DOUBLE"),
        "sum of decimals": summed("DECIMAL(10, 2)"),
        "resume, ten times": Case([*resuming.job(TRANSOM, ROWS * 10)], before=stop_at_end),
        "cksum, ten times": Case(["cksum", readings(ROWS * 10)]),
    }


def compiled() -> dict[str, Case]:
    cases = {
        "start-up, built-in": built_in("tumbling", rows=10),
        "start-up, compiled": mean("tumbling", AVERAGE, rows=10),
        "session, built-in": built_in("session"),
        "session, compiled": mean("session", AVERAGE),
        "many keys, built-in": built_in("hour"),
        "many keys, compiled": replace(mean("hour", AVERAGE), weighed=True),
        "changelog, built-in": changelog("AVG"),
        # An unchanged mean writes no row, so the built-in's other rounding gives it a few more or fewer.
        "changelog, compiled": replace(changelog(TABLE_AVERAGE), like=changelog(TABLE_AVERAGE, NO_COMPILE)),
        "OVER 10, built-in": frame(10, "AVG"),
        "OVER 10, compiled": frame(10, TABLE_AVERAGE),
    }
    return {name: replace(case, runs=5) for name, case in cases.items()} | {"OVER 1,000, built-in": frame(1000, "AVG")}


def loop() -> dict[str, Case]:
    return {
        "bare loop": Case([worker_python(), "peers/bare_loop.py"], prints="rows/s"),
        "in memory": embedded("memory", AVERAGE, NO_COMPILE, prints="rows/s"),
        "in memory, vectorised": embedded("memory", "variants.py:Vectorised", NO_COMPILE, prints="rows/s"),
        "sliding": mean("sliding", AVERAGE, NO_COMPILE),
        "sliding, compiled": mean("sliding", AVERAGE),
    }


def bridge() -> dict[str, Case]:
    tumble = "TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '5' SECOND)) GROUP BY sensor, window_start, window_end"
    query = f"SELECT sensor, window_start, window_end, {{mean}}(temp) AS avg FROM {tumble}"
    checkpoints = f"--checkpoint={STATE}", "--checkpoint-every=1s"
    listed = "variants.py:Listed"
    return {
        "tumbling": replace(mean("tumbling", AVERAGE, NO_COMPILE), weighed=True),
        "tumbling, --no-recovery": mean("tumbling", AVERAGE, NO_COMPILE, "--no-recovery"),
        "tumbling, checkpoints": mean("tumbling", AVERAGE, NO_COMPILE, *checkpoints),
        "tumbling, SQL": replace(sql(query, AVERAGE, NO_COMPILE), like=built_in("tumbling")),
        "tumbling, JSON Lines": mean("tumbling", AVERAGE, NO_COMPILE, path=derived("in.jsonl", "SELECT * FROM t")),
        "tumbling, Parquet": mean("tumbling", AVERAGE, NO_COMPILE, path=derived("in.parquet", "SELECT * FROM t")),
        "tumbling, ten times": replace(windowed("tumbling", AVERAGE, NO_COMPILE, rows=ROWS * 10), weighed=True),
        "plain script": Case([worker_python(), "peers/plain_script.py", readings(ROWS)], ROWS, built_in("tumbling")),
        "sliding, panes": mean("sliding", "variants.py:Paned", NO_COMPILE),
        "session": mean("session", AVERAGE, NO_COMPILE),
        "many keys": replace(mean("hour", AVERAGE, NO_COMPILE), weighed=True),
        "list": windowed("hour", listed, NO_COMPILE, path=readings(ROWS)),
        "list, a tenth": windowed("hour", listed, NO_COMPILE, rows=ROWS // 10, path=readings(ROWS // 10)),
        "changelog": replace(changelog(TABLE_AVERAGE, NO_COMPILE), like=None),
        "OVER 10": replace(frame(10, TABLE_AVERAGE, NO_COMPILE), like=None),
        "OVER 1,000": replace(frame(1000, TABLE_AVERAGE, NO_COMPILE), like=None),
        "start-up": mean("tumbling", AVERAGE, NO_COMPILE, rows=10),
        "imports": Case([worker_python(), "-c", "import cloudpickle, google.protobuf, grpc, numpy, pyarrow"]),
    }


def workers() -> dict[str, Case]:
    def slow(*flags: str) -> Case:
        return mean("tumbling", "variants.py:Slow", *flags, rows=ROWS // 10)

    def fresh(rows: int) -> Case:
        flags = NO_COMPILE, "--schema=temp:float64", f"--rejected={WORK}/bad.csv"
        return replace(windowed("tumbling", AVERAGE, *flags, rows=rows, path=fresh_keys(rows)), runs=0, weighed=True)

    return {
        "slow add, 1 worker": slow(NO_COMPILE, "--parallelism=1"),
        "slow add, 2 workers": slow(NO_COMPILE, "--parallelism=2"),
        "slow add, by default": slow(),
        "latency": embedded("latency", AVERAGE, NO_COMPILE, prints="s", runs=3),
        "latency, compiled": embedded("latency", AVERAGE, prints="s", runs=3),
        "read latency": embedded("read latency", AVERAGE, NO_COMPILE, prints="s", runs=3),
        "read latency, compiled": embedded("read latency", AVERAGE, prints="s", runs=3),
        "read": embedded("read", AVERAGE, NO_COMPILE),
        "unread": embedded("unread", AVERAGE, NO_COMPILE),
        "replacement": embedded("replacement", "variants.py:WorkerId", NO_COMPILE, prints="s"),
        "checkpoint pause": embedded("pause", AVERAGE, NO_COMPILE, prints="s", runs=1),
        "fresh keys, a tenth": fresh(ROWS // 5),
        "fresh keys": fresh(ROWS * 2),
        "fifty pipelines": Case([WORK / "pooled", NO_COMPILE, AVERAGE], runs=0, weighed=True),
        "fifty pipelines, compiled": Case([WORK / "pooled", AVERAGE], runs=0, weighed=True),
    }


def timers() -> dict[str, Case]:
    def in_go(job: str, path: Path, rows: int) -> Case:
        return Case([EMBEDDED, job, path, OUTPUT], rows)

    def in_python(function: str, twin: Case) -> Case:
        flags = ["--key=sensor", "--time=ts", "--out-of-order=1s", f"--process=silence.py:{function}", "-o", OUTPUT]
        return Case([TRANSOM, "run", twin.command[2], *flags], twin.rows, twin)

    resetting = in_go("silence", readings(ROWS), ROWS)
    cases = {
        "built-in, beside timers": built_in("tumbling"),
        "trigger, Python": mean("tumbling", "avg", "--trigger=pyflink.datastream.window:EventTimeTrigger"),
        "timers, Go": resetting,
        "timers, Python": in_python("Silence", resetting),
    }
    for keys, path in (("1,000 keys", readings(TIMERS)), ("a key each", lone_keys(TIMERS))):
        setting = replace(in_go("reminders", path, TIMERS), runs=1, weighed=True)
        cases[f"a million timers, {keys}, Go"] = setting
        cases[f"a million timers, {keys}, Python"] = replace(in_python("Reminder", setting), runs=1, weighed=True)
    return cases


def pieces() -> dict[str, dict[str, Case]]:
    return {
        "usual": usual(),
        "scripts": scripts(),
        "fallback": fallback(),
        "built-ins": built_ins(),
        "compiled": compiled(),
        "loop": loop(),
        "bridge": bridge(),
        "workers": workers(),
        "timers": timers(),
    }
