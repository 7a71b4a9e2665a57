"""Times whole processes, and finds their peak memory."""

import shutil
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = HERE.parent.parent / "build" / "bench"
OUTPUT = WORK / "out.jsonl"
STATE = WORK / "state"


@dataclass
class Case:
    command: list[object]
    rows: int = 0
    # It must write the same values as this one.
    like: "Case | None" = None
    # The command prints its own figure in this unit, in place of being timed.
    prints: str = ""
    # A slow peer runs once, net of this command, which is the same on 1,000 rows.
    start_up: list[object] = field(default_factory=list)
    # Unless this is set, a case runs five times, or three if it is long.
    runs: "int | None" = None
    # Its memory is measured too.
    weighed: bool = False
    # These are not timed. In any command, RUN stands for a name that is new for each run.
    before: list[object] = field(default_factory=list)
    collect: list[object] = field(default_factory=list)
    # It stops early, so it gives only a part of the answer.
    partial: bool = False

    def measure(self) -> float:
        start_up = _time(self._prepared(self.start_up)) if self.start_up else 0
        seconds = _time(self._prepared(self.command))
        return float((WORK / "stdout").read_text()) if self.prints else seconds - start_up

    def last_output(self) -> str:
        if self.collect:
            _time(self._named(self.collect))
        paths = OUTPUT.rglob("part-*") if OUTPUT.is_dir() else [OUTPUT if OUTPUT.exists() else WORK / "stdout"]
        return "".join(path.read_text() for path in paths)

    def _prepared(self, command: list[object]) -> list[object]:
        self._name = f"run{time.time_ns()}"
        if self.before:
            _time(self._named(self.before))
        return self._named(command)

    def _named(self, command: list[object]) -> list[object]:
        return [part.replace("RUN", self._name) if isinstance(part, str) else part for part in command]

    def peak_megabytes(self) -> float:
        """The peak of the summed proportional set sizes, from a run of its own since sampling costs time."""
        process = _start(self._prepared(self.command))
        peak = 0
        while process.poll() is None:
            peak = max(peak, kilobytes(process.pid))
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
    process = _start(command)
    began = time.perf_counter()
    _check(process)
    return time.perf_counter() - began


def kilobytes(pid: int) -> int:
    with suppress(OSError, IndexError):  # It has just ended.
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        children = [
            child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
        ]
        return own + sum(kilobytes(int(child)) for child in children)
    return 0
