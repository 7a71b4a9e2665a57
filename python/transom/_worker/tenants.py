"""A shared worker serves many runs, one request at a time. The host's half is in bridge/internal/process/shared.go."""

from __future__ import annotations

import contextvars
import gc
import os
import signal
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

from transom._loading.survey import is_users
from transom._tracebacks import is_plumbing
from transom._worker import status
from transom._worker import worker_pb2 as pb
from transom._worker.session import Session
from transom._worker.world import World, forget_cached

_DEPARTURES = 4
_OUTPUTS = (1, 2)
_INTERRUPT_SECONDS = 0.05
# A request may still be on its way when its tenant leaves, but not for as long as it takes so many more to leave.
_REMEMBERED_DEPARTURES = 4096


class _Evicted(BaseException):
    """Ends the call of a tenant that has left."""


class Tenant:
    """One shard of one run."""

    def __init__(self, number: int, folder: str) -> None:
        self.number = number
        self.folder = folder
        self.has_left = False
        self.world: World | None = None
        self.context = contextvars.Context()
        self.sessions: weakref.WeakSet[Session] = weakref.WeakSet()


class Landlord:
    """`submit` has the main thread give a session a request."""

    def __init__(self, submit: Callable[[Session, pb.Request], None]) -> None:
        self._submit = submit
        self._lock = threading.Lock()
        self._tenants: dict[int, Tenant] = {}
        self._departed: deque[int] = deque(maxlen=_REMEMBERED_DEPARTURES)
        # The tenant whose world is in place, and the one whose request is under way.
        self._present: Tenant | None = None
        self._served: Tenant | None = None
        World.found()
        signal.signal(signal.SIGUSR1, self._interrupt)
        os.set_inheritable(_DEPARTURES, False)
        threading.Thread(target=self._hear_departures, daemon=True).start()

    def session(self, credential: bytes) -> Session:
        """The session of a new stream. Any thread may call it."""
        digits, _, folder = credential.partition(b" ")
        tenant = Tenant(int(digits), os.fsdecode(folder))
        with self._lock:
            tenant.has_left = tenant.number in self._departed
            if not tenant.has_left:
                tenant = self._tenants.setdefault(tenant.number, tenant)
        return _TenantSession(self, tenant)

    def serve(self, tenant: Tenant, session: Session, request: pb.Request) -> pb.Reply:
        if tenant.has_left:
            return pb.Reply()
        status.serving(tenant.number)
        self._make_present(tenant)
        tenant.sessions.add(session)
        reply = pb.Reply()
        with suppress(_Evicted):
            self._served = tenant
            try:
                reply = tenant.context.run(Session.answer, session, request)
            finally:
                self._served = None
        status.serving(0)
        return reply

    def clear_out(self, tenant: Tenant) -> None:
        """Free all that a tenant has held."""
        if tenant.world is not None:
            status.serving(tenant.number)
            self._make_present(tenant)
            for session in list(tenant.sessions):
                vars(session).pop("instance", None)
            tenant.world.leave()
            tenant.world = self._present = None
            tenant.context = contextvars.Context()
            status.serving(0)
            forget_cached()
            gc.collect()
        _name_speaker(-tenant.number)
        if self._present is not None:
            _name_speaker(self._present.number)

    def _make_present(self, tenant: Tenant) -> None:
        if tenant is self._present:
            return
        if self._present is not None and self._present.world is not None:
            self._present.world.leave()
        _name_speaker(tenant.number)
        tenant.world = tenant.world or World(tenant.folder)
        tenant.world.enter()
        self._present = tenant

    def _hear_departures(self) -> None:
        with open(_DEPARTURES, "rb", buffering=0) as departures:
            for line in departures:
                self._evict(int(line))
        self._submit(Session(), pb.Request(exit=pb.Exit()))

    def _evict(self, number: int) -> None:
        with self._lock:
            self._departed.append(number)
            tenant = self._tenants.pop(number, None) or Tenant(number, "")
        tenant.has_left = True
        self._submit(_Departure(self, tenant), pb.Request())
        while self._served is tenant:
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)
            time.sleep(_INTERRUPT_SECONDS)

    def _interrupt(self, _: int, frame: FrameType | None) -> None:
        if self._served is not None and self._served.has_left and _may_interrupt(frame):
            raise _Evicted


class _TenantSession(Session):
    def __init__(self, landlord: Landlord, tenant: Tenant) -> None:
        self._landlord = landlord
        self._tenant = tenant

    def answer(self, request: pb.Request) -> pb.Reply:
        return self._landlord.serve(self._tenant, self, request)


class _Departure(_TenantSession):
    def answer(self, request: pb.Request) -> pb.Reply:
        self._landlord.clear_out(self._tenant)
        return pb.Reply()


def _name_speaker(number: int) -> None:
    """The mark travels among the lines, so it also places what C code or a child process writes."""
    for output in _OUTPUTS:
        with suppress(OSError):  # The user's code has closed it.
            os.write(output, b"\0transom tenant %d\n" % number)


def _may_interrupt(frame: FrameType | None) -> bool:
    """Only a call of the user's may be. A library that is cut off halfway through its import stays broken for all."""
    is_in_call = False
    while frame is not None:
        code = frame.f_code
        if not is_plumbing(code.co_filename):
            if code.co_name == "<module>" and not is_users(code.co_filename):
                return False
            is_in_call = True
        frame = frame.f_back
    return is_in_call
