"""Keeps a run alive where systemd ends a user's processes at logout, or says why it cannot."""

import getpass
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from brainless_engine import forks

CGROUP = Path("/proc/self/cgroup")
# A scope runs its command in the calling process, so the supervisor keeps its process id and the record's lock.
_SCOPE = ("systemd-run", "--user", "--scope", "--quiet", "--collect", "--")
_LOGIND = ("org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager")
_DANGER = "This machine ends your processes when you log out, which would stop the run until you resume it."


class Protection(NamedTuple):
    """The means of keeping a run alive after its user logs out, and a warning if they are not enough."""

    prefix: tuple[str, ...] = ()  # goes before the supervisor's command
    warning: str | None = None


def warning() -> str | None:
    """Return a warning for the user, if a run started now would end when they log out."""
    return protection().warning


def protection() -> Protection:
    """Find out whether logging out would end a run here, and whether a systemd scope prevents that."""
    group = CGROUP.read_bytes() if CGROUP.exists() else b""
    # A desktop's terminals belong to the user's service manager, which stops at the last logout unless it lingers.
    if not (b"/user@" in group or (b"/session-" in group and _kills_sessions())):
        return Protection()
    if _ask(*_SCOPE, "true") is None:
        return Protection((), f"{_DANGER} 'systemd-run --user' does not work here, so stay logged in or use a cluster.")
    if _ask("loginctl", "show-user", str(os.getuid()), "--property=Linger") != "Linger=yes":
        return Protection(_SCOPE, f"{_DANGER} To prevent that, run: loginctl enable-linger")
    return Protection(_SCOPE)


def _kills_sessions() -> bool:
    """Whether systemd ends this user's processes at logout, by the rules in logind.conf(5)."""
    answer = _ask("busctl", "get-property", *_LOGIND, "KillUserProcesses", "KillOnlyUsers", "KillExcludeUsers")
    if not answer:
        return False
    kills, only, excluded = (line.split() for line in answer.splitlines())  # `b true`, then twice `as 1 "name"`
    user = f'"{getpass.getuser()}"'
    if user in excluded or (not excluded[2:] and os.getuid() == 0):
        return False
    return user in only if only[2:] else kills[1] == "true"


def _ask(*command: str) -> str | None:
    """Return what a command prints, or None if it is missing or fails."""
    try:
        with forks.postponed:
            done = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=5, check=True
            )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.strip()
