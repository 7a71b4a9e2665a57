"""A job that the host is running, and PyFlink's views of one."""

from __future__ import annotations

import base64
import pickle
import threading
import uuid
from collections import deque
from collections.abc import Callable
from enum import Enum
from queue import SimpleQueue
from typing import Any

from transom import _settings
from transom._job import session, verdicts

__all__ = ["CloseableIterator", "CompletableFuture", "JobClient", "JobExecutionResult", "JobStatus"]


class JobFailed(Exception):
    def __init__(self, job: Job, message: str) -> None:
        super().__init__(message)
        self.job = job


class JobStatus(Enum):
    CREATED = 0
    RUNNING = 1
    FAILING = 2
    FAILED = 3
    CANCELLING = 4
    CANCELED = 5
    FINISHED = 6
    RESTARTING = 7
    SUSPENDED = 8
    RECONCILING = 9

    def is_terminal_state(self) -> bool:
        return self.is_globally_terminal_state() or self is JobStatus.SUSPENDED

    def is_globally_terminal_state(self) -> bool:
        return self in (JobStatus.FAILED, JobStatus.CANCELED, JobStatus.FINISHED)


class Job:
    """The host sends it any number of batches of values, each when it is asked for, and then its end."""

    def __init__(self, *, collects: bool) -> None:
        self.id, self.collects = uuid.uuid4().hex, collects
        self._mailbox: SimpleQueue[dict[str, Any]] = SimpleQueue()
        self._reading = threading.Lock()
        self._end: dict[str, Any] | None = None
        # The script has been told how it ended.
        self.is_reported = False
        self.number = len(started)
        session.current().mailboxes.append(self._mailbox)
        started.append(self)

    def _tell(self, kind: str) -> None:
        session.current().channel.send(kind, job=self.number)

    def next_batch(self) -> list[str] | None:
        """Wait for pickled values, or for the end."""
        with self._reading:
            message = self._end or self._mailbox.get()
            if message["kind"] == "end":
                self._end = message
                return None
        self._tell("more")
        values: list[str] = message["values"]
        return values

    def wait(self) -> JobStatus:
        while self.next_batch() is not None:
            pass
        assert self._end is not None
        return JobStatus[self._end["status"]]

    def status(self) -> JobStatus:
        return JobStatus.RUNNING if self._end is None and self._mailbox.empty() else self.wait()

    def cancel(self) -> None:
        self._tell("cancel")
        self.wait()

    def result(self) -> JobExecutionResult:
        status, self.is_reported = self.wait(), True
        assert self._end is not None
        if status is JobStatus.SUSPENDED:  # The script must not go on as if the job were complete.
            raise KeyboardInterrupt
        if status is not JobStatus.FINISHED:
            raise JobFailed(self, self._end["error"])
        return JobExecutionResult(self.id, self._end["millis"])


started: list[Job] = []


class JobExecutionResult:
    def __init__(self, job_id: str, millis: int) -> None:
        self._id, self._millis = job_id, millis

    def get_job_id(self) -> str:
        return self._id

    def get_net_runtime(self) -> int:
        return self._millis

    def get_all_accumulator_results(self) -> dict[str, Any]:
        return {}

    def get_accumulator_result(self, accumulator_name: str) -> None:
        return None

    def __str__(self) -> str:
        return f"job {self._id} has finished in {self._millis} ms"


class CompletableFuture:
    def __init__(self, result: Callable[[], Any], is_done: Callable[[], bool] = lambda: True) -> None:
        self.result, self.done = result, is_done

    def exception(self) -> Exception | None:
        try:
            if self.done():
                self.result()
        except JobFailed as failure:
            return failure
        return None

    def cancel(self) -> bool:
        return False

    cancelled = cancel


class JobClient:
    def __init__(self, job: Job) -> None:
        self._job = job

    def get_job_id(self) -> str:
        return self._job.id

    def get_job_status(self) -> CompletableFuture:
        return CompletableFuture(self._job.status)

    def get_job_execution_result(self) -> CompletableFuture:
        return CompletableFuture(self._job.result, lambda: self._job.status().is_terminal_state())

    def get_accumulators(self) -> CompletableFuture:
        return CompletableFuture(dict)

    def cancel(self) -> CompletableFuture:
        self._job.cancel()
        return CompletableFuture(lambda: None)

    def trigger_savepoint(self, *args: Any, **kwargs: Any) -> CompletableFuture:
        verdicts.refuse("a savepoint", f"with {_settings.CHECKPOINT}, a job that is cancelled or stopped resumes")
        return CompletableFuture(str)

    stop_with_savepoint = trigger_savepoint


class CloseableIterator:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._waiting: deque[str] = deque()
        self._is_closed = False

    def __iter__(self) -> CloseableIterator:
        return self

    def __next__(self) -> Any:
        while not self._waiting:
            batch = None if self._is_closed else self._job.next_batch()
            if batch is None:
                if not self._is_closed:
                    self._job.result()
                raise StopIteration
            self._waiting.extend(batch)
        return pickle.loads(base64.b64decode(self._waiting.popleft()))

    next = __next__

    def close(self) -> None:
        self._is_closed = True
        self._waiting.clear()
        self._job.cancel()

    def __enter__(self) -> CloseableIterator:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
