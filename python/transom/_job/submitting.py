"""Hands the host a job: its steps in a message, and its functions in a file for the workers."""

from __future__ import annotations

import json
import logging
import os
import pickle
import sys
import tempfile
import threading
from pathlib import Path

from transom._job import session, verdicts
from transom._job.graph import Node
from transom._job.jobs import Job
from transom._job.lowering import Lowering
from transom._job.packing import pack_classes
from transom._job.parcel import Bundle, Parcel
from transom._job.settings import Settings

# The host takes jobs in the order of their numbers.
_numbering = threading.Lock()


def submit(ends: list[Node], settings: Settings, *, collects: bool) -> Job:
    run = session.current()
    if run.is_interrupted:
        raise KeyboardInterrupt
    if not (ends or verdicts.refusals()):
        raise RuntimeError("the job has no operator and no sink; add one, such as print(), before each execute")
    folder = Path(tempfile.mkdtemp(prefix="job-", dir=run.folder))
    lowering = Lowering(ends, settings, folder)
    if verdicts.refusals() and not run.start["explains"]:
        raise session.Refused
    bundle = folder / "functions.pickle"
    bundle.write_bytes(pickle.dumps(_bundle(lowering.parcels, settings), 5))
    plan = {
        "name": settings.name,
        "steps": lowering.steps,
        "bundle": str(bundle),
        "endless": lowering.is_endless,
        "parallelism": lowering.parallelism,
        # As in Flink, a batch job takes no checkpoints.
        "interval": 0 if lowering.is_batch else settings.interval,
        "location": "" if lowering.is_batch else settings.location,
        "ignored": verdicts.take_ignored(),
        "warnings": verdicts.take_warnings(),
    }
    sys.stdout.flush()
    json.dumps(plan)  # A value that cannot be sent must fail before the job has a number.
    with _numbering:
        job = Job(collects=collects)
        run.channel.send("skip" if verdicts.refusals() else "submit", job=job.number, plan=plan)
    return job


def _bundle(parcels: list[Parcel], settings: Settings) -> Bundle:
    run, root = session.current(), logging.getLogger()
    before = run.first_environment
    names = [name for name in {*before, *os.environ} if before.get(name) != os.environ.get(name)]
    added = [os.path.dirname(path) if path.endswith(".py") else path for path in settings.python_files]
    return Bundle(
        parcels=parcels,
        script=run.start["script"],
        classes=pack_classes(),
        parameters=settings.parameters,
        argv=sys.argv,
        folder=os.getcwd(),
        import_path=[*map(os.fspath, sys.path), *added],
        environment={name: os.environ.get(name) for name in names},
        log_level=root.level if root.handlers else None,
    )
