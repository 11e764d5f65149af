"""Keeps this process's locks and pipes out of the children that it forks, such as those of `multiprocessing`.

A child with a copy of a lock would hold it, and one with a copy of a pipe would keep its reader waiting, for as long
as that child lived.
"""

import os
import socket
import threading
from typing import IO
from weakref import WeakSet

# A fork waits while another thread is inside `with forks.postponed:`. Take no other lock in there, nor log.
postponed = threading.RLock()
_private = WeakSet[IO[bytes] | socket.socket]()


def keep_private(file: IO[bytes] | socket.socket) -> None:
    """Have a forked child close its copy of this socket or unbuffered file. Postpone forks from its opening on."""
    _private.add(file)


def _enter_child() -> None:
    """In a newly forked child, close the private files and release the lock that the fork held."""
    for file in list(_private):
        file.close()
    postponed.release()


os.register_at_fork(before=postponed.acquire, after_in_parent=postponed.release, after_in_child=_enter_child)
