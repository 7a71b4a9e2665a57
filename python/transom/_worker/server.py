"""The gRPC server. Its threads only carry messages: user code runs on the main thread, as in a script."""

from __future__ import annotations

import gc
import logging
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import cast

import grpc

from transom._worker import status
from transom._worker import worker_pb2 as pb
from transom._worker.failures import describe_failure
from transom._worker.session import Session

FRAME_BYTES = 1 << 20
MOST_STREAMS = 4096

Work = tuple[Session, pb.Request, "SimpleQueue[pb.Reply]"]


def serve(socket: str, ready: Callable[[], None]) -> None:
    """Serve until the host says Exit."""
    inbox: SimpleQueue[Work] = SimpleQueue()
    new_session = _session_maker(inbox)

    def exchange(frames: Iterator[pb.Frame], context: grpc.ServicerContext) -> Iterator[pb.Frame]:
        session, outbox = new_session(context), SimpleQueue[pb.Reply]()
        for request in _requests(frames):
            inbox.put((session, request, outbox))
            if request.HasField("exit"):
                return
            reply = outbox.get().SerializeToString()
            for start in range(0, max(len(reply), 1), FRAME_BYTES):
                yield pb.Frame(data=reply[start : start + FRAME_BYTES], more=start + FRAME_BYTES < len(reply))

    handler = grpc.stream_stream_rpc_method_handler(exchange, pb.Frame.FromString, pb.Frame.SerializeToString)
    server = grpc.server(
        ThreadPoolExecutor(MOST_STREAMS),
        handlers=[grpc.method_handlers_generic_handler("transom.worker.Worker", {"Exchange": handler})],
        options=[("grpc.http2.lookahead_bytes", 4 * FRAME_BYTES), ("grpc.http2.bdp_probe", 0)],
    )
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    _tune_interpreter()
    ready()
    status.start()
    try:
        _answer_until_exit(inbox)
    except BaseException as error:  # A user's signal handler may raise between two requests.
        try:
            os.write(2, f"{describe_failure(error).message}\n".encode())
        finally:
            os._exit(1)  # An ordinary exit would wait for the threads, and they for an answer.
    server.stop(None)


def _session_maker(inbox: SimpleQueue[Work]) -> Callable[[grpc.ServicerContext], Session]:
    if not os.environ.pop("TRANSOM_SHARED", ""):
        return lambda _: Session()
    from transom._worker.tenants import Landlord  # A worker that is not shared starts sooner.

    landlord = Landlord(lambda session, request: inbox.put((session, request, SimpleQueue())))
    return lambda context: landlord.session(cast(bytes, dict(context.invocation_metadata())["tenant-bin"]))


def _answer_until_exit(inbox: SimpleQueue[Work]) -> None:
    while True:
        session, request, outbox = inbox.get()
        if request.HasField("exit"):
            return
        outbox.put(session.answer(request))
        del session, request  # They may be the last of a run that has left a shared worker.


def _requests(frames: Iterator[pb.Frame]) -> Iterator[pb.Request]:
    pieces = []
    for frame in frames:
        pieces.append(frame.data)
        if not frame.more:
            request, pieces = pb.Request.FromString(b"".join(pieces)), []
            yield request


def _tune_interpreter() -> None:
    # Accumulators are many and long-lived, so the collector's default pace would scan them over and over.
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
    gc.enable()
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)
    logging.getLogger("grpc").setLevel(logging.CRITICAL)
