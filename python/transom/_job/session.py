"""What the driver knows of its script's run: the jobs that are under way, and whether it has been interrupted."""

from __future__ import annotations

import os
import signal
import threading
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from transom._job.channel import Channel


class Refused(BaseException):
    """Ends a script that has asked for what cannot be done. It passes the script's own handlers."""


class Session:
    def __init__(self, folder: str) -> None:
        self.folder, self.channel = Path(folder), Channel()
        self._messages = self.channel.messages()
        self.start = next(self._messages)
        self.first_environment = dict(os.environ)
        # The host's messages for each job, by its number.
        self.mailboxes: list[SimpleQueue[dict[str, Any]]] = []
        self.is_interrupted = False

    def listen(self) -> None:
        """The host hears Ctrl-C too, and passes it on once the jobs have stopped."""
        os.register_at_fork(after_in_child=_restore_signals)
        signal.signal(signal.SIGINT, self._on_interrupt)
        signal.signal(signal.SIGTERM, _ignore)
        threading.Thread(target=self._deliver, name="transom", daemon=True).start()

    def _on_interrupt(self, *_: object) -> None:
        if self.is_interrupted:
            raise KeyboardInterrupt

    def _deliver(self) -> None:
        for message in self._messages:
            if message["kind"] != "interrupt":
                self.mailboxes[message["job"]].put(message)
                continue
            self.is_interrupted = True
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        os._exit(1)


def _ignore(*_: object) -> None:
    """Unlike SIG_IGN, a handler does not pass to the programs that the script starts."""


def _restore_signals() -> None:
    """No host passes a signal on to a forked child."""
    if signal.getsignal(signal.SIGTERM) is _ignore:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) == current()._on_interrupt:
        signal.signal(signal.SIGINT, signal.default_int_handler)


_current: list[Session] = []


def begin(folder: str) -> Session:
    _current.append(Session(folder))
    return current()


def current() -> Session:
    return _current[-1]
