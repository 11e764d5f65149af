"""Starts the detached process in which a supervisor runs, and is that process's main program.

The process loads the engine, and then waits on a socket for its order and for the open files that it is to keep: the
record's log and lock, and the run's place in the queue. So it can start before its record exists, and load while the
launcher is still reading the plan. For that to save time, this file must import nothing slow.
"""

import gc
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import BinaryIO

from brainless_engine import forks
from brainless_engine.lazy_pandas import keep_pyarrow_from_pandas
from brainless_engine.runs import logout

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)  # on which a supervisor saves and stops
MOST_FILES = 3  # the most open files that are sent with an order: its log and its locks


class SupervisorProcess:
    """A process that waits for its order. It writes to no record before that, and ends if its launcher does."""

    def __init__(self, name: str, log: BinaryIO | None = None) -> None:
        # -P keeps files in the working folder from being imported in place of a library. The name is only for `ps`.
        command = [*logout.protection().prefix, sys.executable, "-P", "-X", "faulthandler", "-m", __name__, name]
        with _signals_blocked(), forks.postponed:
            self._channel, theirs = socket.socketpair()
            forks.keep_private(self._channel)
            with theirs:
                self.process = subprocess.Popen(
                    command,
                    stdin=theirs.fileno(),
                    stdout=log or subprocess.DEVNULL,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                    env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # the workers already fill the cores
                )
        threading.Thread(target=self.process.wait, daemon=True).start()

    def send(self, order: bytes, log: BinaryIO, locks: Sequence[BinaryIO]) -> None:
        """Hand the process its order, its log and its locks. If it is dead already, the run's status will say so."""
        with suppress(ConnectionError):
            socket.send_fds(self._channel, [b" "], [file.fileno() for file in (log, *locks)])
            self._channel.sendall(order)

    def close(self) -> None:
        """Tell the process that nothing more will come. Without an order, it then ends."""
        self._channel.close()


_early: list[SupervisorProcess] = []


@contextmanager
def started_early(name: str) -> Iterator[None]:
    """Start a process now for the run that is launched within this block, and end it if none is."""
    with suppress(OSError):  # the launch will try again, and report the cause
        _early.append(SupervisorProcess(name))
    try:
        yield
    finally:
        while _early:
            unused = _early.pop()
            unused.process.kill()
            unused.close()


def take(name: str, log: BinaryIO) -> SupervisorProcess:
    """Return the process that was started early if it is alive, or else a new one, whose log will say why it fails."""
    return _early.pop() if _early and _early[-1].process.returncode is None else SupervisorProcess(name, log)


@contextmanager
def _signals_blocked() -> Iterator[None]:
    """Block the stop signals. A child started meanwhile inherits that, so none reaches it before it is ready."""
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, (*STOP_SIGNALS, signal.SIGHUP))
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)


def _receive() -> bytes:
    """Wait for the order, and write to the log from then on. The locks stay open for the life of the process."""
    with socket.socket(fileno=os.dup(sys.stdin.fileno())) as channel, channel.makefile("rb") as rest:
        files, order = socket.recv_fds(channel, 1, MOST_FILES)[1], rest.read()
    if not order:
        sys.exit("the command that launched it was ended")
    for stream in (sys.stdout, sys.stderr):
        os.dup2(files[0], stream.fileno())
    return order


def main() -> None:
    """Load the engine, wait for an order, and supervise its run."""
    gc.set_threshold(50_000)  # the usual 700 slows the imports, which make many objects and no garbage
    try:
        from brainless_engine.runs import supervisor

        keep_pyarrow_from_pandas()
    finally:
        order = _receive()  # even after a failure, whose traceback belongs in the log
    supervisor.run(order, STOP_SIGNALS)


if __name__ == "__main__":
    main()
