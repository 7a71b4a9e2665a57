"""Times whole processes, and finds their peak memory."""

import json
import math
import shutil
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
WORK = HERE.parent.parent / "build" / "bench"
OUTPUT, STATE = WORK / "out.jsonl", WORK / "state"


@dataclass
class Case:
    command: list[object]
    rows: int = 0
    # Cases with the same `answer` must write the same values.
    answer: str = ""
    # The command prints its own figure, in place of being timed.
    prints: bool = False
    # A slow peer runs once, net of this command, which is the same on 1,000 rows.
    start_up: list[object] = field(default_factory=list)
    runs: int = 0
    samples: list[float] = field(default_factory=list)

    @property
    def value(self) -> float:
        return median(self.samples)

    @property
    def rate(self) -> float:
        return self.rows / self.value

    def measure(self) -> None:
        start_up = _time(self.start_up) if self.start_up else 0
        seconds = _time(self.command)
        self.samples.append(float((WORK / "stdout").read_text()) if self.prints else seconds - start_up)

    def peak_megabytes(self) -> float:
        """The peak of the summed proportional set sizes, from a run of its own since sampling costs time."""
        process, peak = _start(self.command), 0
        while process.poll() is None:
            peak = max(peak, _kilobytes(process.pid))
            time.sleep(0.02)
        _check(process)
        return peak / 1024


def _start(command: list[object]) -> "subprocess.Popen[bytes]":
    for folder in (OUTPUT, STATE):
        shutil.rmtree(folder, ignore_errors=True)
    OUTPUT.unlink(missing_ok=True)
    with (WORK / "stdout").open("w") as stdout, (WORK / "stderr").open("w") as stderr:
        return subprocess.Popen(list(map(str, command)), cwd=HERE, stdout=stdout, stderr=stderr)


def _check(process: "subprocess.Popen[bytes]") -> None:
    if process.wait():
        raise SystemExit(f"{process.args!r} failed:\n{(WORK / 'stderr').read_text()[-3000:]}")


def _time(command: list[object]) -> float:
    process, began = _start(command), time.perf_counter()
    _check(process)
    return time.perf_counter() - began


def _kilobytes(pid: int) -> int:
    with suppress(OSError, IndexError):  # It has just ended.
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        children = [
            child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
        ]
        return own + sum(_kilobytes(int(child)) for child in children)
    return 0


def last_values() -> list[float]:
    """The means that the last command wrote, sorted."""
    paths = OUTPUT.rglob("part-*") if OUTPUT.is_dir() else [OUTPUT if OUTPUT.exists() else WORK / "stdout"]
    lines = (line for path in paths for line in path.read_text().splitlines())
    return sorted(json.loads(line)["avg"] if line[0] == "{" else float(line.split(",")[-1]) for line in lines)


def agree(a: list[float], b: list[float]) -> bool:
    return len(a) == len(b) and all(math.isclose(x, y, abs_tol=1e-9) for x, y in zip(a, b))
