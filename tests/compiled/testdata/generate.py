"""Writes a file of programs into a folder, and prints their steps and their input as JSON.

Usage: FOLDER SEED SOURCE PROGRAMS ORDINARY AWKWARD [raises]
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from random import Random
from typing import Any

import inputs
from programs import PRELUDE, Program


def write(path: Path, rng: Random, source: str, count: int, *, raises: bool, keyed: bool) -> list[Program]:
    programs = [Program(rng, number, source, raises=raises, keyed=keyed) for number in range(count)]
    path.write_text("\n\n".join([PRELUDE, *("\n".join(each.lines) for each in programs)]) + "\n", encoding="utf-8")
    return programs


def _input(rng: Random, source: str, ordinary: int, awkward: int) -> dict[str, Any]:
    if source != "typed":
        return {"lines": (inputs.lines if source == "lines" else inputs.sparse_lines)(rng, ordinary, awkward)}
    # As text, since JSON has no NaN.
    rows = inputs.rows(rng, ordinary, awkward, typed=True)
    return {"rows": [{name: None if value is None else str(value) for name, value in row.items()} for row in rows]}


def main(folder: str, seed: str, source: str, count: str, ordinary: str, awkward: str, raises: str = "") -> None:
    rng = Random(seed)
    programs = write(Path(folder, "job.py"), rng, source, int(count), raises=bool(raises), keyed=True)
    described = [{"steps": p.steps, "end": p.end, "inside": p.is_inside, "text": "\n".join(p.lines)} for p in programs]
    print(json.dumps({"programs": described, **_input(rng, source, int(ordinary), int(awkward))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
