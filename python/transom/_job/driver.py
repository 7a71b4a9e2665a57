"""Runs a script as Python would, and then sees its jobs to their end."""

from __future__ import annotations

import io
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from transom import _pyflink, _standin
from transom._job import environment, jobs, session, verdicts  # noqa: F401 (The script's folder may hide what it imports.)
from transom._job.names import find_builder, provide_py4j_errors
from transom._tracebacks import user_traceback

# Its globals would go with the last reference.
_BOOT = sys.modules["__main__"]


def drive(folder: str) -> NoReturn:
    run = session.begin(folder)
    _pyflink.install()
    _pyflink.build_jobs_with(find_builder)
    provide_py4j_errors()
    run.listen()
    try:
        with _standin.lenient():
            _run_script(run.start["script"], run.start["argv"], run.start["import_path"])
        _await_jobs()
    except BaseException as error:
        sys.exit(_conclude(run, error))
    sys.exit(_conclude(run, None))


def _run_script(script: str, argv: list[str], import_path: list[str]) -> None:
    assert isinstance(sys.stdout, io.TextIOWrapper)
    sys.stdout.reconfigure(line_buffering=True)  # A job's lines go to the same place.
    sys.argv[:] = argv
    sys.path[:0] = [os.path.dirname(os.path.realpath(script)), *import_path]
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = script
    try:
        exec(compile(Path(script).read_bytes(), script, "exec", dont_inherit=True), vars(main))
    except SystemExit as leaving:
        if leaving.code not in (0, None):
            raise


def _await_jobs() -> None:
    """A job that the script has not waited for runs on, unless its results were for the script."""
    for job in jobs.started:
        if job.collects:
            job.cancel()
        elif not job.is_reported and job.wait() is not jobs.JobStatus.CANCELED:
            job.result()


def _conclude(run: session.Session, error: BaseException | None) -> str | int | None:
    """Tell the host what only it can report, and return the exit status."""
    if isinstance(error, jobs.JobFailed):
        run.channel.send("failed", job=error.job.number)
    elif isinstance(error, Exception):
        text = user_traceback(error) or "".join(traceback.format_exception_only(type(error), error))
        sys.stderr.write(text)
        if run.start["explains"] and jobs.started:
            sys.stderr.write(
                "The script's jobs were only explained, and gave no results. Its later calls were not checked.\n"
            )
    if verdicts.refusals():
        run.channel.send("refused", refusals=verdicts.refusals())
    if isinstance(error, SystemExit):
        return error.code
    return 0 if error is None else 1
