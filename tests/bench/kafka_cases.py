"""What the benchmark runs on a real broker."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from commands import AVERAGE, ROWS, TRANSOM, built_in, environment
from measuring import OUTPUT, STATE, WORK, Case
from workload import readings

BROKER = WORK / "broker"
SLOW_ROWS = ROWS // 5
QUIX_ROWS = 300_000


@contextmanager
def running() -> Iterator[dict[str, Case]]:
    """The cases, for as long as their broker runs."""
    topics = [f"rows{rows}={readings(rows)}" for rows in (ROWS, SLOW_ROWS)]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([BROKER, "serve", folder, *topics], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as broker,
    ):
        address = broker.stdout.readline().decode().strip()
        if not address:
            raise SystemExit("the broker did not start; `make .tools/kafka` fetches it")
        yield cases(address)


def cases(address: str) -> dict[str, Case]:
    def writing(case: Case) -> Case:
        table = f"--table=t=kafka://{address}/RUN?stop-at-end=true"
        case.before = [BROKER, "create", address, "RUN"]
        case.collect = [TRANSOM, "sql", "SELECT `avg` FROM t", table, "-o", OUTPUT]
        return case

    def transom(function: str, rows: int, processes: int = 1) -> Case:
        flags = ["--key=kafka_key", "--time=ts", "--out-of-order=1s", "--window=tumbling:5s", "--parallelism=1"]
        source = f"kafka://{address}/rows{rows}?group=RUN&stop-at-end=true"
        command: list[object] = [TRANSOM, "run", source, *flags, f"--agg=avg={function}(temp)", "--no-compile"]
        command += ["--checkpoint", STATE, "-o", f"kafka://{address}/RUN"]
        twice = ["sh", "-c", '"$@" & "$@" && wait $!', "sh"] if processes == 2 else []
        return writing(
            Case([*twice, *command], rows, built_in("tumbling", rows), runs=None if function == AVERAGE else 2)
        )

    quix = [environment("quix", "quixstreams"), "peers/quix_job.py", address, f"rows{SLOW_ROWS}", "RUN", STATE]
    answer = built_in("tumbling", SLOW_ROWS)
    on_quix = Case([*quix, QUIX_ROWS], QUIX_ROWS, answer, start_up=[*quix, 1000], runs=1, partial=True)
    return {
        "Kafka": replace(transom(AVERAGE, ROWS), weighed=True),
        "Kafka, a fifth": replace(transom(AVERAGE, SLOW_ROWS), weighed=True),
        "Kafka, decoding only": Case([BROKER, "decode", address, f"rows{ROWS}", ROWS], ROWS),
        "Kafka, Quix Streams": writing(on_quix),
        "Kafka, slow, 1 process": transom("variants.py:Slow", SLOW_ROWS),
        "Kafka, slow, 2 processes": transom("variants.py:Slow", SLOW_ROWS, processes=2),
    }
