"""Rewrites flink.jsonl with PyFlink's answers. It needs what tests/conformance/oracle/regenerate.py needs."""

import json
import random
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CONFORMANCE = HERE.parent.parent / "conformance"
sys.dont_write_bytecode = True
sys.path.insert(0, str(CONFORMANCE / "oracle"))
import engines  # noqa: E402

WINDOWS = {
    "tumbling": {"kind": "tumbling", "size_ms": 30, "offset_ms": 0},
    "sliding": {"kind": "sliding", "size_ms": 30, "slide_ms": 10, "offset_ms": 0},
    "session": {"kind": "session", "gap_ms": 12},
    "global": {"kind": "global"},
}
JOBS = [
    ("unchained", "tumbling", 0),
    ("unchained", "tumbling", 15),
    ("unchained", "sliding", 7),
    ("unchained", "global", 0),
    ("EarlyAndOnTime", "sliding", 15),
    ("EarlyAndOnTime", "session", 0),
    ("purging_count_or_end", "tumbling", 10),
    ("purging_count_or_end", "session", 0),
]


def draw(seed, trigger, window, lateness):
    """Sessions get rows in order, since PyFlink loses state when a row joins two."""
    rng, disorder = random.Random(seed), 1 if window == "session" else 25
    rows = [[rng.choice("abc"), 100 + 3 * number - rng.randrange(disorder), number] for number in range(60)]
    return {
        "api": "datastream",
        "columns": [["key", "string"], ["time", "int64"], ["value", "int64"]],
        "time": "time",
        "key": ["key"],
        "out_of_orderness_ms": 4,
        "window": WINDOWS[window],
        "trigger": {"kind": "python", "target": f"chaotic:{trigger}"},
        "allowed_lateness_ms": lateness,
        "aggregate": "chaotic:Values",
        "window_function": None,
        "rows": rows,
    }


def main():
    cases = {f"{job[0]} {job[1]} {job[2]}": draw(seed, *job) for seed, job in enumerate(JOBS)}
    with tempfile.TemporaryDirectory() as scratch:
        engines.prepare(CONFORMANCE, Path(scratch), HERE)
        answers = engines.run("pyflink", cases)
    lines = [json.dumps({"name": name, **case, **answers[name]}, separators=(",", ":")) for name, case in cases.items()]
    (HERE / "flink.jsonl").write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main()
