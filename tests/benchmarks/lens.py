"""Times the Lens page: a change of each control, and playback in tmux. Exits with 1 if either is too slow.

python -m tests.benchmarks.lens
"""

import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.console import terminal
from tests.support import COMMAND, until

SIZES = ((80, 24), (200, 50))
MOST_MILLISECONDS, FEWEST_FRAMES = 30, 30
CHANGES = {
    "extent": "Ee",
    "leak": "Ll",
    "amplification": "aa",
    "adapt": "wW",
    "patch": ["\x1b[D", "\x1b[C"],
    "preset": "ppp",
}


def redraw(user, key):
    """Milliseconds from a key to the last byte that it causes, and of the CPU meanwhile."""
    spent = cpu(user)
    user.press(key)
    assert user.read(5), f"{key!r} changed nothing"
    last = time.perf_counter()
    while user.read(0.12):
        last = time.perf_counter()
    return 1000 * (last - user.began), 1000 * (cpu(user) - spent)


def cpu(user):
    """Of the UI thread, more finely than the clock ticks that `stat` counts."""
    return int(Path(f"/proc/{user.process.pid}/schedstat").read_text().split()[0]) / 1e9


def controls(folder, size):
    with terminal(folder, *size) as user:
        user.wait_for("Leave")
        user.press("6")
        print(f"  page after {user.wait_for('Scene'):.2f} s, cable after {user.wait_for('peak'):.2f} s")
        user.watch(1)
        medians = []
        for name, keys in CHANGES.items():
            walls, cpus = zip(*(redraw(user, key) for _ in range(5) for key in keys), strict=True)
            medians.append(statistics.median(walls))
            print(f"  {name}: median {medians[-1]:.0f} ms, worst {max(walls):.0f}, CPU {statistics.median(cpus):.0f}")
        user.press("\x1b[H")
        sent, share = user.watch(7)
        print(f"  playing: {sent / 1000:.0f} KB/s, {share:.0%} of a core")
        user.press(" ")
        user.watch(0.5)
        print(f"  paused: {(idle := user.watch(2)[0]):.0f} bytes/s")
    return max(medians) <= MOST_MILLISECONDS and not idle


def playback(folder, size):
    """Counts the different ticks that reach tmux in one whole replay."""

    def tmux(*arguments):
        server = ["tmux", "-u", "-S", folder.with_name("tmux"), "-f", os.devnull]
        return subprocess.run([*server, *map(str, arguments)], capture_output=True, text=True, check=True).stdout

    def shows(text):
        until(lambda: text in tmux("capture-pane", "-p"))

    log = folder.with_name(f"sent-{size[0]}")
    tmux("new-session", "-d", "-x", size[0], "-y", size[1], shlex.join([*COMMAND, "--runs", str(folder)]))
    try:
        shows("Leave")
        tmux("send-keys", "6")
        shows("peak")
        tmux("pipe-pane", f"cat > {shlex.quote(str(log))}")
        tmux("send-keys", "Home")
        began = time.perf_counter()
        time.sleep(7.8)
        shows("tick 480")
        seconds = time.perf_counter() - began
    finally:
        tmux("kill-server")
    ticks = set(re.findall(r"tick +(\d+)", log.read_text(errors="replace")))
    print(f"  in tmux: {len(ticks) / seconds:.1f} frames/s, {480 / seconds:.0f} ticks/s")
    return len(ticks) / seconds >= FEWEST_FRAMES


if __name__ == "__main__":
    passed = []
    for size in SIZES:
        print(f"{size[0]}x{size[1]}")
        with tempfile.TemporaryDirectory() as home:
            os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_STATE_HOME"] = home
            passed += [check(Path(home, "runs"), size) for check in (controls, playback)]
    sys.exit(not all(passed))
