"""Runs inputs that could cost time or memory out of proportion, each at its size and at ten times that.

It needs Linux. Times include the sampling of memory, which is the peak of the summed proportional set sizes.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import commands
from measuring import WORK, kilobytes

START = 1_700_000_000_000
PATIENCE_SECONDS = 150
FUNCTIONS = """
class Length:
    def create_accumulator(self):
        return 0

    def add(self, value, accumulator):
        return accumulator + len(value)

    def get_result(self, accumulator):
        return accumulator


def raises(row):
    raise ValueError("no")
"""


@dataclass
class Job:
    arguments: list[str]
    # An option of the shell's ulimit, such as "-n 256".
    limit: str = ""
    refused: bool = False


@dataclass
class Place:
    """An empty folder for one input."""

    folder: Path
    python: Path

    def lines(self, name: str, header: str, rows: Iterable[str]) -> None:
        (self.folder / name).parent.mkdir(exist_ok=True)
        with (self.folder / name).open("w") as file:
            file.write(f"{header}\n")
            file.writelines(f"{row}\n" for row in rows)

    def arrow(self, script: str) -> None:
        imports = "import os, pyarrow as pa, pyarrow.parquet as pq\n"
        subprocess.run([self.python, "-c", imports + script], cwd=self.folder, check=True)


def windowed(source: str, window: str, aggregate: str, *more: str) -> list[str]:
    return ["run", source, "--key=k", "--time=ts", f"--window={window}", f"--agg=x={aggregate}", *more]


def query(text: str, source: str) -> list[str]:
    return ["sql", text, f"--table=t={source}"]


def long_rows_in_many_windows(place: Place, scale: int) -> Job:
    place.lines("in.csv", "k,ts,v", (f"a,{START + i * 1000},{'x' * 5000}" for i in range(50 * scale)))
    return Job(windowed("in.csv", "sliding:1h/1s", "functions.py:Length(v)"))


def too_many_live_windows(place: Place, scale: int) -> Job:
    place.lines("in.csv", "k,ts,v", (f"k{i},{START},x" for i in range(100 * scale)))
    return Job(windowed("in.csv", "sliding:24h/1s", "functions.py:Length(v)", "--max-live-state=1000"), refused=True)


def finished_count_windows(place: Place, scale: int) -> Job:
    place.lines("in.csv", "k,v", (f"k{i // 2},1" for i in range(2_400_000 * scale)))
    return Job(["run", "in.csv", "--key=k", "--window=count:2", "--agg=x=sum(v)"])


def many_text_files(place: Place, scale: int) -> Job:
    for file in range(5000 * scale):
        place.lines(f"in/{file:06}.csv", "k,ts,v", (f"a,{START + file * 1000 + i},{i}" for i in range(20)))
    return Job(windowed("in", "tumbling:1s", "sum(v)"), limit="-n 256")


def many_parquet_files(place: Place, scale: int) -> Job:
    place.arrow(f"""
os.mkdir("in")
for file in range({5000 * scale}):
    times = [{START} + file * 1000 + i for i in range(20)]
    pq.write_table(pa.table({{"k": ["a"] * 20, "ts": times, "v": range(20)}}), f"in/{{file:06}}.parquet")
""")
    return Job(windowed("in", "tumbling:1s", "sum(v)"), limit="-n 256")


def copies_of_a_long_text(place: Place, scale: int) -> Job:
    place.arrow(f"""
column = pa.DictionaryArray.from_arrays([0] * {40_000 * scale}, ["x" * 20_000])
pq.write_table(pa.table({{"v": column}}), "in.parquet", store_schema=False)
""")
    return Job(query("SELECT COUNT(v) AS x FROM t", "in.parquet"))


def a_limit_on_data(place: Place, scale: int) -> Job:
    place.lines("in.csv", "k,ts,v", (f"a,{START + i},1" for i in range(scale)))
    return Job(windowed("in.csv", "tumbling:1s", "sum(v)"), limit="-d 400000")


def rejected_rows(place: Place, scale: int) -> Job:
    place.lines("in.csv", "k,ts,v", (f"a,{START + i},1" for i in range(400_000 * scale)))
    return Job(windowed("in.csv", "tumbling:1s", "sum(v)", "--filter=functions.py:raises", "--rejected=bad.jsonl"))


def a_large_dictionary(place: Place, scale: int) -> Job:
    place.arrow(f"""
column = pa.array([f"{{i:0100}}" for i in range({32_000 * scale})]).dictionary_encode()
pq.write_table(pa.table({{"v": column}}), "in.parquet")
""")
    return Job(query("SELECT MAX(v) AS x FROM t", "in.parquet"))


def nested_nullif(place: Place, scale: int) -> Job:
    """The rows grow, since a query cannot be nested ten times as deep."""
    place.lines("in.csv", "v", ("1" for _ in range(1000 * scale)))
    return Job(query(f"SELECT {'NULLIF(' * 26}v{', 0)' * 26} AS x FROM t", "in.csv"))


def many_columns(place: Place, scale: int) -> Job:
    numbers = range(20_000 * scale)
    place.lines("in.csv", ",".join(f"c{i}" for i in numbers), [",".join(map(str, numbers))] * 3)
    return Job(query("SELECT * FROM t", "in.csv"))


def cumulating_windows(place: Place, scale: int) -> Job:
    place.lines("in.csv", "k,ts", (f"a,{START + i * 1000}" for i in range(21_600 * scale)))
    return Job(windowed("in.csv", "cumulate:24h/1s", "count()"))


INPUTS: list[Callable[[Place, int], Job]] = [
    long_rows_in_many_windows,
    too_many_live_windows,
    finished_count_windows,
    many_text_files,
    many_parquet_files,
    copies_of_a_long_text,
    a_limit_on_data,
    rejected_rows,
    a_large_dictionary,
    nested_nullif,
    many_columns,
    cumulating_windows,
]


@dataclass
class Cost:
    seconds: float
    megabytes: float
    outcome: str
    as_expected: bool


def run(command: Path, job: Job, place: Place) -> Cost:
    limit = f"ulimit {job.limit}; " if job.limit else ""
    shell = ["bash", "-c", f'{limit}TRANSOM_PYTHON="$0" exec "$@"', str(place.python), str(command), *job.arguments]
    log = place.folder / "stderr"
    peak = 0
    began = time.perf_counter()
    with log.open("w") as stderr:
        process = subprocess.Popen(shell, cwd=place.folder, stdout=subprocess.DEVNULL, stderr=stderr)
    while process.poll() is None and time.perf_counter() - began < PATIENCE_SECONDS:
        peak = max(peak, kilobytes(process.pid))
        time.sleep(0.01)
    seconds = time.perf_counter() - began
    status = process.poll()
    process.kill()
    process.wait()
    said = log.read_text().strip()
    if status is None:
        return Cost(seconds, peak / 1024, "did not end", as_expected=False)
    if status == 0:
        return Cost(seconds, peak / 1024, "ended", as_expected=not job.refused)
    if job.refused and "--max-live-state" in said:
        return Cost(seconds, peak / 1024, "refused", as_expected=True)
    return Cost(seconds, peak / 1024, f"exit {status}: {' '.join(said.split())[:100]}", as_expected=False)


def main() -> None:
    by_name = {make.__name__: make for make in INPUTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs="?", type=Path, help="the command to run, in place of a new build")
    parser.add_argument("--only", nargs="+", choices=list(by_name), default=list(by_name), metavar="INPUT")
    parser.add_argument("--scales", nargs="+", type=int, default=[1, 10], help="the multiples of each input to run")
    options = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    if options.command is None:
        commands.build()
    command = Path(options.command or commands.TRANSOM).resolve()
    python = commands.worker_python()
    print("| Input | Size | Seconds | Peak MB | Outcome |\n| --- | ---: | ---: | ---: | --- |")
    surprises = 0
    for name in options.only:
        for scale in options.scales:
            place = Place(Path(tempfile.mkdtemp(dir=WORK)), python)
            try:
                (place.folder / "functions.py").write_text(FUNCTIONS)
                cost = run(command, by_name[name](place, scale), place)
            finally:
                shutil.rmtree(place.folder)
            surprises += not cost.as_expected
            cells = [name.replace("_", " "), f"{scale}x", f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}", cost.outcome]
            print(f"| {' | '.join(cells)} |", flush=True)
    raise SystemExit(1 if surprises else 0)


if __name__ == "__main__":
    main()
