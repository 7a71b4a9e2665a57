"""Tries saved accumulators on an aggregate whose code may differ from the one that made them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from transom._worker import worker_pb2 as pb
from transom._worker.accumulators import Accumulators
from transom._worker.failures import blame, describe_failure
from transom._worker.pickling import load
from transom._worker.results import ResultColumn
from transom._worker.tolerance import SPOILED_BLOB

# Later failures have no traceback, since every accumulator may fail.
_MOST_DESCRIBED = 16


def unreadable(state: Accumulators, blobs: Iterable[bytes], column: ResultColumn | None) -> Iterator[pb.Failure]:
    """A failure for each accumulator that gives no result, or one that does not fit the column."""
    twin = state.twin()
    twin.reserve(1)
    failures = 0
    for position, blob in enumerate(blobs):
        if blob in (b"", SPOILED_BLOB):
            continue
        try:
            twin.slots[0] = load(blob)
            result = twin.result(0)
            if column is not None and result is not None:
                column.capture(result)
        except BaseException as error:
            failures += 1
            failed = blame(error, state.label, state.result_method, position)
            if failures > _MOST_DESCRIBED:
                failed.error = failed.error.with_traceback(None)
            yield describe_failure(failed)
