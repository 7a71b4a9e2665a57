"""Leaves a job stopped at the end of a large file, ready to be resumed."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

from measuring import WORK
from workload import readings

FOLDER = WORK / "resuming"
STATE = FOLDER / "state"


def job(transom: Path, rows: int) -> list[str]:
    flags = ["--key=sensor", "--time=ts", "--out-of-order=1s", "--window=tumbling:1m", "--agg=avg=avg(temp)"]
    return [str(transom), "run", str(readings(rows)), *flags, f"--checkpoint={STATE}", "-o", str(FOLDER / "out.jsonl")]


def stop_at_end(transom: Path, rows: int) -> None:
    """Follows the file, so that the job does not finish."""
    next_line = str(rows + 2)
    with subprocess.Popen([*job(transom, rows), "--follow", "--checkpoint-every=500ms"]) as process:
        while next_line not in subprocess.run([transom, "inspect", STATE], capture_output=True, text=True).stdout:
            if process.poll() is not None:
                raise SystemExit("the job ended before the file did")
            time.sleep(0.25)
        process.terminate()


def prepare(transom: Path, rows: int) -> None:
    """Runs the job once for each build. A resume cuts the output back, so only the state needs a copy."""
    stopped = FOLDER / f"stopped-{rows}-{transom.stat().st_mtime_ns}"
    if not stopped.exists():
        shutil.rmtree(FOLDER, ignore_errors=True)
        FOLDER.mkdir()
        stop_at_end(transom, rows)
        STATE.rename(stopped)
    shutil.rmtree(STATE, ignore_errors=True)
    shutil.copytree(stopped, STATE)


if __name__ == "__main__":
    prepare(Path(sys.argv[1]), int(sys.argv[2]))
