"""The other engines, each installed in an environment of its own."""

from cases import plain_loop
from commands import ROWS, built_in, data, environment
from measuring import HERE, OUTPUT, Case
from workload import orders, readings

FLINK_ROWS = 300_000
FLINK_SESSION_ROWS = 20_000
FLINK_ORDER_ROWS = 100_000
BYTEWAX_ROWS = 1_000_000
START_UP_ROWS = 1000
# The fastest mode that works: thread mode and the Table API fail where sessions join.
FLINK_MODES = {"tumbling": "thread", "session": "process", "hour": "thread", "orders": "thread", "baskets": "thread"}


def duckdb() -> Case:
    command: list[object] = [environment("duckdb", "duckdb"), "peers/duckdb_job.py", readings(ROWS), OUTPUT]
    return Case(command, ROWS, built_in("tumbling"))


def slow_peers() -> dict[str, Case]:
    cases = {f"PyFlink, {job}": _usual_on_flink(job) for job in ("orders", "baskets")}
    cases["Flink, built-in AVG"] = _on_flink("java", "tumbling", ROWS)
    cases["PyFlink, timers"] = _on_flink("thread", "timers", FLINK_ROWS)
    for workload in ("tumbling", "session", "hour"):
        rows = FLINK_SESSION_ROWS if workload == "session" else FLINK_ROWS
        cases[f"PyFlink, {workload}"] = _on_flink(FLINK_MODES[workload], workload, rows)
        cases[f"Bytewax, {workload}"] = _on_bytewax(workload)
    return cases


def _flink_python() -> list[object]:
    python = environment("flink", "apache-flink==2.1.0", "setuptools<80")
    # Flink starts its workers with the python on the path, and embeds one from PYTHONPATH.
    sites = next(python.parent.parent.glob("lib/*/site-packages"))
    return ["sh", "-c", 'PATH="$0:$PATH" exec "$@"', python.parent, "env", f"PYTHONPATH={sites}:{HERE}", python]


def _usual_on_flink(job: str) -> Case:
    def command(rows: int) -> list[object]:
        return [*_flink_python(), "peers/flink_usual_job.py", FLINK_MODES[job], f"{job}_job", orders(rows), OUTPUT]

    answer = plain_loop(job, FLINK_ORDER_ROWS)
    return Case(command(FLINK_ORDER_ROWS), FLINK_ORDER_ROWS, answer, start_up=command(START_UP_ROWS), runs=1)


def _on_flink(mode: str, workload: str, rows: int) -> Case:
    def command(count: int) -> list[object]:
        return [*_flink_python(), "peers/flink_job.py", mode, workload, data(workload, count), OUTPUT]

    # PyFlink loses rows where sessions join, and which timers fire depends on when it sends watermarks.
    answer = None if workload in ("session", "timers") else built_in(workload, rows)
    return Case(command(rows), rows, answer, start_up=command(START_UP_ROWS), runs=1)


def _on_bytewax(workload: str) -> Case:
    def command(rows: int) -> list[object]:
        return [
            environment("bytewax", "bytewax==0.21.1"),
            "peers/bytewax_job.py",
            workload,
            data(workload, rows),
            OUTPUT,
        ]

    answer = built_in(workload, BYTEWAX_ROWS)
    return Case(command(BYTEWAX_ROWS), BYTEWAX_ROWS, answer, start_up=command(START_UP_ROWS), runs=1)
