"""One stream of requests, which serves one instance."""

from __future__ import annotations

import logging
import resource
import sys
import time

from transom import _standin
from transom._worker import status
from transom._worker import worker_pb2 as pb
from transom._worker.aggregation import Aggregation
from transom._worker.failures import describe_failure
from transom._worker.functions import load_all
from transom._worker.keyedstate import keeps_state
from transom._worker.processing import Processing
from transom._worker.styles import is_aggregate
from transom._worker.transformation import Transformation
from transom._worker.triggering import Triggering


class _Notices(logging.Handler):
    """Keeps the worker's own log until a reply can carry it."""

    def __init__(self) -> None:
        super().__init__()
        self.waiting: list[pb.Notice] = []

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage().encode(errors="backslashreplace").decode()
        self.waiting.append(pb.Notice(level=record.levelno, text=text))


_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_notices = _Notices()
_log = logging.getLogger("transom")
_log.addHandler(_notices)
_log.setLevel(logging.INFO)
_log.propagate = False


class Session:
    instance: Aggregation | Transformation | Triggering | Processing

    def answer(self, request: pb.Request) -> pb.Reply:
        began, reply = time.perf_counter_ns(), pb.Reply()
        status.tracing = request.trace
        try:
            self._handle(request, reply)
        except BaseException as error:  # User code may even call sys.exit.
            reply = pb.Reply(failure=describe_failure(error))
        status.announce("", -1)
        reply.notices.extend(_notices.waiting)
        _notices.waiting.clear()
        if request.HasField("step") or request.HasField("batch"):
            reply.spent["transfer"] = time.perf_counter_ns() - began - sum(reply.spent.values())
        reply.peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT
        return reply

    def _handle(self, request: pb.Request, reply: pb.Reply) -> None:
        kind = request.WhichOneof("kind")
        if kind == "open_aggregate":
            with _standin.lenient():
                self.instance = Aggregation(request.open_aggregate, reply)
        elif kind == "open_transform":
            with _standin.lenient():
                self.instance = Transformation(request.open_transform, reply)
        elif kind == "open_trigger":
            with _standin.lenient():
                self.instance = Triggering(request.open_trigger, reply)
        elif kind == "open_process":
            with _standin.lenient():
                self.instance = Processing(request.open_process, reply)
        elif kind == "load":
            load_all(request.load)
        elif kind == "check_state":
            for function in self.instance.functions:
                function.check_state()
        elif request.classify.about_state:
            with _standin.lenient():
                reply.keeps_state = keeps_state(request.classify)
        elif kind == "classify":
            with _standin.lenient():
                reply.is_aggregate = is_aggregate(request.classify)
        else:
            getattr(self.instance, str(kind))(getattr(request, str(kind)), reply)
            for function in self.instance.functions:
                function.report_counts(reply)
            if kind == "vet":  # Its calls are not the job's.
                del reply.counts[:]
